// Values that are constant within a file: literals, its path and its attributes.

#include <fmt/format.h>

#include "table/expression/functions.hpp"

namespace fanin::table::expression {
namespace {

constexpr std::string_view no_attribute = "the file has no such attribute";

void fill(const Call& call, Value value) {
  if (const auto* text = std::get_if<std::string_view>(&value)) value = call.out.keep(*text);
  call.repeat(0, call.rows, value);
}

void whole_attribute(const Call& call) {
  const std::vector<Value> values = call.origin.attribute(std::string(call.in(0).texts[0]));
  std::string_view reason = no_attribute;
  if (std::ranges::adjacent_find(values, std::not_equal_to()) != values.end()) {
    reason = call.out.keep(
        fmt::format("its values differ: {} (choose one, from [0] to [{}], as in attr({})[1])",
                    detail::listed(values.size(), [&](std::size_t i) { return shown(values[i]); }),
                    values.size() - 1, shown(call.in(0)[0])));
  } else if (!values.empty() && !is_missing(values.front())) {
    return fill(call, values.front());
  }
  for (std::size_t row = 0; row < call.rows; ++row) call.fail(row, reason);
}

void attribute_element(const Call& call) {
  std::vector<Value> values = call.origin.attribute(std::string(call.in(0).texts[0]));
  for (Value& value : values) {
    if (const auto* text = std::get_if<std::string_view>(&value)) value = call.out.keep(*text);
  }
  const std::string_view reason =
      values.empty()
          ? no_attribute
          : call.out.keep(fmt::format("the index must be a whole number from 0 to {}", values.size() - 1));
  call.for_each_present([&](std::size_t row) {
    const std::optional<std::int64_t> index = as_count(call.in(1).real(row));
    if (!index || *index < 0 || *index >= std::ssize(values)) return call.fail(row, reason);
    call.out.set(row, values[*index]);
  });
}

}  // namespace

Kernel constant_kernel(const Value& value) {
  if (const auto* text = std::get_if<std::string_view>(&value)) {
    return [copy = std::string(*text)](const Call& call) { fill(call, std::string_view(copy)); };
  }
  return [value](const Call& call) { fill(call, value); };
}

std::vector<Function> file_functions() {
  using enum Type;
  std::vector<Function> functions{
      {"file", {}, text, [](const Call& call) { fill(call, std::string_view(call.origin.path())); }},
      {"attr", {text}, any, whole_attribute, Guard::none, Float32::as_stored},
      {"attr", {text, number}, any, attribute_element, Guard::none, Float32::as_stored},
  };
  for (Function& function : functions) function.reads_file = true;
  return functions;
}

}  // namespace fanin::table::expression
