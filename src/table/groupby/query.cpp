#include "table/groupby/query.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <climits>
#include <cmath>

#include "fanin/error.hpp"

namespace fanin::table {
namespace {

struct Signature {
  std::string_view name;
  std::string_view operands;
  bool takes_weight = false;

  bool has_two_operands() const { return operands.find(':') != std::string_view::npos; }
};

/// In the order of `Aggregate::Function`, from `count` on.
constexpr std::array<Signature, 17> signatures{{{"count", "COLUMN"},
                                                {"sum", "COLUMN", true},
                                                {"mean", "COLUMN", true},
                                                {"min", "COLUMN"},
                                                {"max", "COLUMN"},
                                                {"var", "COLUMN", true},
                                                {"std", "COLUMN", true},
                                                {"pvar", "COLUMN", true},
                                                {"pstd", "COLUMN", true},
                                                {"corr", "A:B", true},
                                                {"median", "COLUMN", true},
                                                {"quantile", "COLUMN:Q", true},
                                                {"top", "COLUMN:N"},
                                                {"argmin", "COLUMN:VALUE"},
                                                {"argmax", "COLUMN:VALUE"},
                                                {"count_distinct", "COLUMN"},
                                                {"approx_distinct", "COLUMN"}}};
constexpr int most_top_values = 1000;
constexpr std::size_t nowhere = std::string_view::npos;

const Signature& signature_of(Aggregate::Function function) {
  return signatures.at(std::max<std::size_t>(static_cast<std::size_t>(function), 1) - 1);
}

/// The function that a text starts with, or null.
const Signature* leading_function(std::string_view text) {
  const auto* found =
      std::ranges::find(signatures, text.substr(0, text.find_first_of(":@")), &Signature::name);
  return found == signatures.end() ? nullptr : found;
}

/// The first of these characters outside quotes and brackets, or the text's size if one is left open.
std::size_t find_unenclosed(std::string_view text, std::string_view characters) {
  char quote = 0;
  int depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (quote != 0) {
      if (c == quote) quote = 0;
    } else if (c == '"' || c == '\'' || c == '`') {
      quote = c;
    } else if (depth == 0 && characters.find(c) != nowhere) {
      return at;
    } else {
      depth += (c == '(' || c == '[') - (c == ')' || c == ']');
    }
  }
  return quote != 0 || depth != 0 ? text.size() : nowhere;
}

std::string without_spaces_around(std::string text) {
  text.erase(text.find_last_not_of(' ') + 1);
  return text.erase(0, text.find_first_not_of(' '));
}

std::string without_back_quotes(const std::string& text) {
  const bool quoted = text.size() > 2 && text.front() == '`' && text.find('`', 1) == text.size() - 1;
  return quoted ? text.substr(1, text.size() - 2) : text;
}

struct Operands {
  std::string first;
  std::optional<std::string> second;
  std::optional<std::string> weight;
};

/// Names may hold any character, so each way to cut the text is tried. The best has the fewest parts that
/// can be neither a name nor an expression, and then the fewest that are no name.
Operands split_operands(const std::string& text, bool two, const Aggregate::IsColumn& is_column) {
  Operands best{text, {}, {}};
  int least_doubt = INT_MAX;
  const auto doubt = [&](const std::optional<std::string>& part) {
    if (!part || (is_column && is_column(*part))) return 0;
    return find_unenclosed(*part, ":@") == nowhere ? 1 : 4;
  };
  const auto consider = [&](const Operands& cut) {
    const int total = doubt(cut.first) + doubt(cut.second) + doubt(cut.weight);
    if (total >= least_doubt) return;
    least_doubt = total;
    best = cut;
  };
  for (std::size_t end = text.size() + 1; end-- > 0;) {
    if (end < text.size() && text[end] != '@') continue;
    const auto weight = end < text.size() ? std::optional(text.substr(end + 1)) : std::nullopt;
    if (!two) consider({text.substr(0, end), {}, weight});
    for (std::size_t colon = end; two && colon-- > 0;) {
      if (text[colon] == ':')
        consider({text.substr(0, colon), text.substr(colon + 1, end - colon - 1), weight});
    }
  }
  return best;
}

class AggregateParser {
 public:
  AggregateParser(const std::string& text, const Aggregate::IsColumn& is_column)
      : text_(text), is_column_(is_column) {}

  Aggregate parse() && {
    const std::string body = take_name();
    const Signature* signature = leading_function(body);
    if (signature == nullptr) {
      std::vector<std::string_view> names;
      std::ranges::transform(signatures, std::back_inserter(names), &Signature::name);
      refuse(fmt::format("expected count or FUNC:COLUMN, where FUNC is one of {}", fmt::join(names, ", ")));
    }
    const std::string rest = body.substr(signature->name.size());
    if (signature->name == "count" && rest.starts_with('@'))
      refuse(fmt::format("count takes no weight; the sum of the weights is sum:{}", rest.substr(1)));
    if (body != "count") {
      aggregate_.function = static_cast<Aggregate::Function>(signature - signatures.begin() + 1);
      take_operands(*signature, rest.starts_with(':') ? rest.substr(1) : "");
    }
    if (!aggregate_.named) aggregate_.name = aggregate_.default_name();
    return std::move(aggregate_);
  }

 private:
  [[noreturn]] void refuse(const std::string& cause) const {
    throw detail::usage_error(
        fmt::format("{} {}: {}", detail::setting("aggregates"), detail::in_quotes(text_), cause));
  }

  /// Returns what follows it.
  std::string take_name() {
    const std::size_t equals = find_unenclosed(text_, "=");
    if (leading_function(text_) != nullptr || equals >= text_.size()) return text_;
    aggregate_.name = without_back_quotes(without_spaces_around(text_.substr(0, equals)));
    aggregate_.named = true;
    if (aggregate_.name.empty()) refuse("a name is needed before the =");
    return text_.substr(std::min(text_.size(), text_.find_first_not_of(' ', equals + 1)));
  }

  void take_operands(const Signature& signature, const std::string& rest) {
    const std::string form = fmt::format("{}:{}", signature.name, signature.operands);
    const auto [first, second, weight] = split_operands(rest, signature.has_two_operands(), is_column_);
    if (first.empty()) refuse("a column is needed, as in " + form);
    aggregate_.columns = {operand(first)};
    aggregate_.parameter = 0.5;
    if (aggregate_.function == Aggregate::Function::quantile ||
        aggregate_.function == Aggregate::Function::top) {
      take_parameter(second.value_or(""), form);
    } else if (signature.has_two_operands()) {
      if (!second || second->empty()) refuse("two columns are needed, as in " + form);
      aggregate_.columns.push_back(operand(*second));
    }
    if (!weight) return;
    if (!signature.takes_weight) {
      refuse(fmt::format("{} takes no weight, and no column is named {}", signature.name,
                         detail::in_quotes(second.value_or(first) + "@" + *weight)));
    }
    if (weight->empty()) refuse("a weight is needed after the @");
    aggregate_.weight = operand(*weight);
  }

  std::string operand(const std::string& part) const {
    if (is_column_ && is_column_(part)) return part;
    if (std::string name = without_back_quotes(part); is_column_ && is_column_(name)) return name;
    if (const std::size_t comma = find_unenclosed(part, ","); comma < part.size()) {
      if (leading_function(without_spaces_around(part.substr(comma + 1))) != nullptr)
        refuse(fmt::format("repeat {} for each aggregate", detail::setting("aggregates")));
    }
    return part;
  }

  void take_parameter(const std::string& text, const std::string& form) {
    double& number = aggregate_.parameter;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    const bool numeric = error == std::errc() && end == text.data() + text.size();
    if (aggregate_.function == Aggregate::Function::quantile) {
      if (!numeric || !(number >= 0 && number <= 1))
        refuse(fmt::format("expected {}, with Q from 0 to 1", form));
    } else if (!numeric || !(number >= 1 && number <= most_top_values) || number != std::floor(number)) {
      refuse(fmt::format("expected {}, with N from 1 to {}", form, most_top_values));
    }
    aggregate_.parameter_text = text;
  }

  const std::string& text_;
  const Aggregate::IsColumn& is_column_;
  Aggregate aggregate_;
};

}  // namespace

Aggregate Aggregate::parse(const std::string& text, const IsColumn& is_column) {
  return AggregateParser(text, is_column).parse();
}

std::string Aggregate::default_name() const {
  std::string text(signature_of(function).name);
  for (const std::string& column : columns) text += "_" + column;
  return parameter_text.empty() ? text : text + "_" + parameter_text;
}

bool Aggregate::takes_weight() const { return signature_of(function).takes_weight; }

}  // namespace fanin::table
