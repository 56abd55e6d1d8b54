#include "table/expression/functions.hpp"

#include <fmt/format.h>

#include <cctype>
#include <set>

#include "fanin/error.hpp"

namespace fanin::table::expression {
namespace {

const std::vector<Function>& all_functions() {
  static const std::vector<Function> functions = [] {
    std::vector<Function> all;
    for (const auto& some : {arithmetic_functions(), comparison_functions(), file_functions(),
                             logic_functions(), text_functions(), text_part_functions(), time_functions()}) {
      all.insert(all.end(), some.begin(), some.end());
    }
    return all;
  }();
  return functions;
}

}  // namespace

bool is_operator(std::string_view name) {
  return name == "and" || name == "or" || name == "not" || name == "in" ||
         std::ispunct(static_cast<unsigned char>(name.front())) != 0;
}

std::string shown(const Value& value) {
  const auto* text = std::get_if<std::string_view>(&value);
  return text != nullptr ? detail::in_quotes(*text) : as_text(value);
}

const Function* find_function(std::string_view name, std::size_t arguments) {
  for (const Function& function : all_functions()) {
    const std::size_t parameters = function.parameters.size();
    if (function.name == name && (function.variadic ? arguments >= parameters : arguments == parameters))
      return &function;
  }
  return nullptr;
}

std::string why_no_function(std::string_view name, std::size_t arguments) {
  std::string counts;
  std::set<std::string_view> names{"bin"};
  for (const Function& function : all_functions()) {
    if (function.name == name)
      counts += fmt::format("{}{}{}", counts.empty() ? "" : " or ", function.parameters.size(),
                            function.variadic ? " or more" : "");
    if (!is_operator(function.name)) names.insert(function.name);
  }
  if (!counts.empty())
    return fmt::format("{} takes {} argument{}, not {}", name, counts, counts == "1" ? "" : "s", arguments);
  std::string message = fmt::format("there is no function {}; there are", detail::in_quotes(name));
  for (const std::string_view known : names) message += fmt::format(" {}", known);
  return message;
}

}  // namespace fanin::table::expression
