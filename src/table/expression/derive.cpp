#include "table/expression/derive.hpp"

#include <xxhash.h>

#include "table/expression/evaluator.hpp"

namespace fanin::table {
namespace expression {
namespace {

class DerivedSource final : public io::TableSource {
 public:
  /// `definition` is everything that the program was made from.
  DerivedSource(io::TableFiles& table, Program program, std::string definition)
      : source_(table.open(program.requests)),
        evaluator_(std::move(program)),
        definition_(std::move(definition)) {}

  const detail::Placement& placement() const override { return source_->placement(); }
  std::vector<std::string> hosts(int partition) const override { return source_->hosts(partition); }
  std::uint64_t weight(int partition) const override { return source_->weight(partition); }
  bool repeatable() const override { return source_->repeatable(); }
  std::uint64_t fingerprint() const override {
    return XXH3_64bits_withSeed(definition_.data(), definition_.size(), source_->fingerprint());
  }
  void read(int partition, detail::FunctionRef<void(const io::Batch&)> visit) override {
    source_->read(partition, [&](const io::Batch& batch) { evaluator_.run(batch, visit); });
  }

 private:
  std::unique_ptr<io::TableSource> source_;
  Evaluator evaluator_;
  std::string definition_;
};

constexpr std::string_view bin_start = "bin(";

bool asks_for_bins(const std::string& name) { return name.starts_with(bin_start); }

/// COLUMN of `bin(COLUMN,WIDTH)`, as it stands.
std::string binned_name(const std::string& name) {
  return name.substr(0, name.rfind(',')).substr(bin_start.size());
}

/// The same with back quotes, which `bin(Body Mass (g),100)` may leave out.
std::string with_quoted_column(const std::string& name) {
  const std::string column = binned_name(name);
  std::string source = std::string(bin_start) + '`';
  for (const char c : column) source.append(c == '`' ? 2 : 1, c);
  return source + '`' + name.substr(bin_start.size() + column.size());
}

void add_column_names(const Syntax& syntax, std::vector<std::string>& names) {
  for (const Term& term : syntax.terms) {
    if (term.form == Term::Form::quoted_name || (term.form == Term::Form::name && term.text != "pi")) {
      names.push_back(term.text);
    }
  }
}

class DerivedFiles final : public io::TableFiles {
 public:
  DerivedFiles(std::unique_ptr<io::TableFiles> table, const Derivation& derivation)
      : table_(std::move(table)) {
    for (const std::string& let : derivation.lets) lets_.push_back(parse_let(detail::setting("let"), let));
    for (const std::string& where : derivation.wheres)
      wheres_.push_back(parse_expression(detail::setting("where"), where));
    Formulas formulas(std::nullopt);
    add_to(formulas);
  }

  std::vector<io::ColumnInfo> columns(const std::vector<std::string>& hints) override {
    std::vector<io::ColumnInfo> columns = real_columns(hints);
    Formulas formulas(columns);
    add_to(formulas);
    for (const Syntax& let : lets_) {
      const io::ColumnInfo info{let.name, formulas[formulas.add_name(let.name)].numeric};
      const auto hidden = std::ranges::find(columns, let.name, &io::ColumnInfo::name);
      (hidden != columns.end() ? *hidden : columns.emplace_back()) = info;
    }
    return columns;
  }

  std::unique_ptr<io::TableSource> open(const std::vector<io::ColumnRequest>& requests) override {
    std::vector<std::string> names(requests.size());
    std::ranges::transform(requests, names.begin(), &io::ColumnRequest::name);
    if (lets_.empty() && wheres_.empty() && std::ranges::none_of(names, asks_for_bins))
      return table_->open(requests);

    Formulas formulas(real_columns(names));
    const std::vector<std::size_t> conditions = add_to(formulas);
    std::vector<OutputRequest> outputs;
    std::string definition;
    for (const auto& [name, reading, decoded_time] : requests) {
      outputs.push_back({formulas.add_reading(add_request(formulas, name), reading), reading, decoded_time});
      definition += name + '\0' + std::to_string(static_cast<int>(reading)) + '\0';
    }
    for (const auto* list : {&lets_, &wheres_}) {
      for (const Syntax& syntax : *list) definition += syntax.option + syntax.source + '\0';
    }
    return std::make_unique<DerivedSource>(*table_, make_program(formulas, conditions, outputs),
                                           std::move(definition));
  }

 private:
  /// Returns the conditions.
  std::vector<std::size_t> add_to(Formulas& formulas) const {
    for (const Syntax& let : lets_) formulas.add_let(let);
    std::vector<std::size_t> conditions(wheres_.size());
    for (std::size_t i = 0; i < wheres_.size(); ++i) conditions[i] = formulas.add_condition(wheres_[i]);
    return conditions;
  }

  static std::size_t add_request(Formulas& formulas, const std::string& name) {
    if (!asks_for_bins(name) || formulas.knows(name)) return formulas.add_name(name);
    const bool plain = formulas.knows(binned_name(name));
    return formulas.add_expression(
        parse_expression(detail::setting("by"), plain ? with_quoted_column(name) : name));
  }

  /// Finds the header with the help of every name that is asked for or used in an expression.
  std::vector<io::ColumnInfo> real_columns(const std::vector<std::string>& asked) {
    std::vector<std::string> hints = asked;
    for (const std::string& name : asked) {
      if (!asks_for_bins(name)) continue;
      hints.push_back(binned_name(name));
      try {
        add_column_names(parse_expression(detail::setting("by"), name), hints);
      } catch (const Error&) {
        // It may yet be a column's name. If not, `add_request` reports the mistake.
      }
    }
    std::erase_if(hints, [&](const std::string& name) { return is_let(name, lets_.size()); });
    for (std::size_t i = 0; i < lets_.size() + wheres_.size(); ++i) {
      std::vector<std::string> used;
      add_column_names(i < lets_.size() ? lets_[i] : wheres_[i - lets_.size()], used);
      std::ranges::copy_if(used, std::back_inserter(hints),
                           [&](const std::string& name) { return !is_let(name, i); });
    }
    return table_->columns(hints);
  }

  /// Whether one of the first `count` lets has this name.
  bool is_let(const std::string& name, std::size_t count) const {
    const auto let = std::ranges::find(lets_, name, &Syntax::name);
    return let != lets_.end() && static_cast<std::size_t>(let - lets_.begin()) < count;
  }

  std::unique_ptr<io::TableFiles> table_;
  std::vector<Syntax> lets_;
  std::vector<Syntax> wheres_;
};

}  // namespace
}  // namespace expression

std::unique_ptr<io::TableFiles> derive(std::unique_ptr<io::TableFiles> table, const Derivation& derivation) {
  return std::make_unique<expression::DerivedFiles>(std::move(table), derivation);
}

}  // namespace fanin::table
