#include "io/text/number.hpp"
#include "table/expression/functions.hpp"
#include "table/expression/utf8.hpp"

namespace fanin::table::expression {
namespace {

void fill(const Call& call, Value value) {
  if (const auto* text = std::get_if<std::string_view>(&value)) value = call.out.keep(*text);
  call.repeat(0, call.rows, value);
}

void file_attribute(const Call& call) {
  const std::vector<Value> values = call.origin.attribute(std::string(call.in(0).texts[0]));
  if (!values.empty() && !is_missing(values.front())) return fill(call, values.front());
  for (std::size_t row = 0; row < call.rows; ++row) call.fail(row, "the file has no such attribute");
}

template <class Test>
Kernel text_test(Test test) {
  return [test](const Call& call) {
    const std::string_view* texts = call.in(0).texts;
    const std::string_view* parts = call.in(1).texts;
    call.for_each_present([&](std::size_t row) { call.out.set_integer(row, test(texts[row], parts[row])); });
  };
}

/// A count of characters, or -1 if the value is negative or has a fraction.
std::int64_t character_count(const Value& value) {
  const double real = std::min(as_real(value), 0x1p62);
  return real >= 0 && real == static_cast<double>(static_cast<std::int64_t>(real))
             ? static_cast<std::int64_t>(real)
             : -1;
}

void substring(const Call& call) {
  call.for_each_present([&](std::size_t row) {
    std::string_view text = call.in(0).texts[row];
    const std::int64_t start = character_count(call.in(1)[row]);
    if (start < 1) return call.fail(row, "the start must be a whole number, and the first character is 1");
    text.remove_prefix(character_offset(text, start - 1));
    if (call.arguments.size() == 3) {
      const std::int64_t length = character_count(call.in(2)[row]);
      if (length < 0) return call.fail(row, "the length must be a whole number, 0 or more");
      text = text.substr(0, character_offset(text, length));
    }
    call.out.set_text(row, text);
  });
}

void text_length(const Call& call) {
  call.for_each_present([&](std::size_t row) {
    call.out.set_integer(row, static_cast<std::int64_t>(count_characters(call.in(0).texts[row])));
  });
}

/// Empty text becomes missing, as an empty cell is.
void convert_to_text(const Call& call) {
  const io::Column in = call.in(0);
  call.for_each_present([&](std::size_t row) {
    const std::string_view text =
        in.kind(row) == Kind::text ? in.texts[row] : call.out.keep(as_text(in[row]));
    call.out.set(row, text.empty() ? Value() : text);
  });
}

void convert_to_number(const Call& call) {
  const io::Column in = call.in(0);
  call.for_each_present([&](std::size_t row) {
    const Value number = in.kind(row) == Kind::text ? io::parse_cell(in.texts[row]) : in[row];
    if (std::holds_alternative<std::string_view>(number)) return call.fail(row, "not a number");
    call.out.set(row, number);
  });
}

}  // namespace

Kernel constant_kernel(const Value& value) {
  if (const auto* text = std::get_if<std::string_view>(&value)) {
    return [copy = std::string(*text)](const Call& call) { fill(call, std::string_view(copy)); };
  }
  return [value](const Call& call) { fill(call, value); };
}

std::vector<Function> text_functions() {
  using enum Type;
  using Text = std::string_view;
  return {
      {"file", {}, text, [](const Call& call) { fill(call, Text(call.origin.path())); }},
      {"attr", {text}, any, file_attribute},
      {"contains", {text, text}, number, text_test([](Text a, Text b) { return a.find(b) != Text::npos; })},
      {"starts_with", {text, text}, number, text_test([](Text a, Text b) { return a.starts_with(b); })},
      {"ends_with", {text, text}, number, text_test([](Text a, Text b) { return a.ends_with(b); })},
      {"substr", {text, number}, text, substring},
      {"substr", {text, number, number}, text, substring},
      {"length", {text}, number, text_length},
      {"text", {written}, text, convert_to_text},
      {"number", {any}, number, convert_to_number},
  };
}

}  // namespace fanin::table::expression
