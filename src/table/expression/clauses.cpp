#include "table/expression/clauses.hpp"

#include <xxhash.h>

#include "io/letter_case.hpp"
#include "table/expression/evaluator.hpp"
#include "table/expression/rewriting.hpp"
#include "table/expression/time_operands.hpp"

namespace fanin::table::expression {
namespace {

class EvaluatedSource final : public io::EncodedSource<> {
 public:
  EvaluatedSource(std::unique_ptr<io::TableSource> source, Program program, std::string definition,
                  std::function<void(const io::Batch&)> check)
      : source_(std::move(source)),
        evaluator_(std::move(program)),
        definition_(std::move(definition)),
        check_(std::move(check)) {}

  const detail::Placement& placement() const override { return source_->placement(); }
  std::vector<std::string> hosts(int partition) const override { return source_->hosts(partition); }
  std::uint64_t weight(int partition) const override { return source_->weight(partition); }
  bool is_readable_on(int partition, int host) const override {
    return source_->is_readable_on(partition, host);
  }
  bool has_whole_files(int partition) const override { return source_->has_whole_files(partition); }
  bool repeatable() const override { return source_->repeatable(); }
  std::uint64_t fingerprint() const override {
    return XXH3_64bits_withSeed(definition_.data(), definition_.size(), source_->fingerprint());
  }
  void read_encoded(int partition, detail::FunctionRef<void(const io::Batch&)> visit) override {
    source_->read_encoded(partition, [&](const io::Batch& batch) {
      if (check_) check_(batch);
      evaluator_.run(batch, visit);
    });
  }

 private:
  std::unique_ptr<io::TableSource> source_;
  Evaluator evaluator_;
  std::string definition_;
  std::function<void(const io::Batch&)> check_;
};

/// `syntax` is a call of `bin`.
io::BinInfo bins_of(const Syntax& syntax, const Columns& columns) {
  const std::vector<std::size_t>& arguments = syntax.terms.back().arguments;
  io::BinInfo bins{syntax.terms[arguments[1]].text};
  const Term& value = syntax.terms[arguments[0]];
  const bool is_name = value.form == Term::Form::name || value.form == Term::Form::quoted_name;
  if (const io::ColumnInfo* column = is_name ? find_column(columns, value.text) : nullptr)
    bins.units = column->units, bins.calendar = column->calendar;
  return bins;
}

/// `time` is the column whose date is taken, or null for a computed time.
std::string calendar_of_dates(const io::ColumnInfo* time) {
  constexpr const char* of_text = "proleptic_gregorian";
  if (time == nullptr) return of_text;
  for (const std::string& calendar : {time->epoch_calendar, time->date_calendar, time->calendar}) {
    if (!calendar.empty()) return calendar;
  }
  return is_time(*time) ? "standard" : of_text;
}

}  // namespace

bool Clauses::is_let(const std::string& name) const {
  const io::ColumnInfo* column = find_column(columns_, name);
  return column != nullptr && !column->name.empty() &&
         std::ranges::any_of(clauses_,
                             [&](const Clause& clause) { return clause.syntax.name == column->name; });
}

std::string Clauses::time_behind(const std::string& name) {
  const std::size_t formula = formulas_.add_name(name);
  return formulas_[formulas_[formula].time_column.value_or(formula)].column.value_or(name);
}

bool Clauses::only_hidden_lets() const {
  return std::ranges::count(clauses_, io::Visibility::listed, &Clause::visibility) == 0;
}

void Clauses::add_let(const Syntax& syntax, io::Visibility visibility) {
  io::ColumnInfo column =
      describe_let(syntax, formulas_[formulas_.add_let(with_comparable_times(syntax, columns_))]);
  column.name = syntax.name;
  column.visibility = visibility;
  put_column(columns_, std::move(column));
  clauses_.push_back({syntax, visibility});
}

void Clauses::add_condition(const Syntax& syntax) {
  conditions_.push_back(formulas_.add_condition(with_comparable_times(syntax, columns_)));
  clauses_.push_back({syntax});
}

io::ColumnInfo Clauses::describe_let(const Syntax& syntax, const Formula& formula) const {
  const Names operands = column_names(syntax);
  if (syntax.terms.size() == 1 && operands.size() == 1) return *find_column(columns_, operands.front());
  const Type result = formula.function.result;
  io::ColumnInfo column{.numeric = formula.numeric,
                        .type = result == Type::text ? ColumnType::text : ColumnType::number};
  if (formula.function.name == "bin" && syntax.terms.back().arguments.size() == 2)
    column.bins = bins_of(syntax, columns_);
  if (formula.function.name == "date") {
    const std::optional<std::string>& time = formulas_[formula.arguments.back()].column;
    column.date_calendar = calendar_of_dates(time ? formulas_.find_column(*time) : nullptr);
  }
  column.float16 = formula.float16;
  for (const std::string& name : operands) {
    const io::ColumnInfo& operand = *find_column(columns_, name);
    if (operand.dimensions.size() > column.dimensions.size()) column.dimensions = operand.dimensions;
    if (operand.type == ColumnType::cell) column.format = operand.format;
  }
  if (const io::ColumnInfo* passed = text_passed_on(formula))
    column.type = passed->type, column.has_words = passed->has_words;
  if (formula.time_column && result == Type::number) {
    const io::ColumnInfo& time = *formulas_.find_column(*formulas_[*formula.time_column].column);
    column.epoch_calendar = !is_time(time)          ? time.epoch_calendar
                            : time.calendar.empty() ? "standard"
                                                    : time.calendar;
  }
  return column;
}

const io::ColumnInfo* Clauses::text_passed_on(const Formula& formula) const {
  // `if` gives one of its branches as it is. `min` and `max` read cells as numbers where they can.
  const Formula* branch = &formula;
  while (branch->function.result == Type::any && !branch->arguments.empty() &&
         (branch->function.guard == Guard::branches || !branch->numeric))
    branch = &formulas_[branch->arguments.back()];
  const io::ColumnInfo* column = branch->column ? formulas_.find_column(*branch->column) : nullptr;
  return column != nullptr && !holds_numbers(column->type) ? column : nullptr;
}

Program Clauses::compile(const Requests& requests) {
  std::vector<OutputRequest> outputs;
  for (const io::ColumnRequest& request : requests) {
    outputs.push_back({formulas_.add_reading(formulas_.add_name(request.name), request.reading),
                       request.reading, request.decoded_time});
  }
  return make_program(formulas_, conditions_, outputs);
}

// For lets followed by conditions, this must produce the same bytes as checkpoint format 1.
std::string Clauses::definition(const Requests& requests) const {
  std::string definition;
  for (const io::ColumnRequest& request : requests)
    definition += request.name + '\0' + std::to_string(static_cast<int>(request.reading)) + '\0';
  for (const auto& [syntax, visibility] : clauses_) {
    if (visibility == io::Visibility::listed)
      definition += (syntax.name.empty() ? "--where" : "--let") + syntax.source + '\0';
  }
  return definition;
}

Names Clauses::describe(const Requests& requests) const {
  Names needed = names_of(requests);
  Names lines;
  for (auto clause = clauses_.rbegin(); clause != clauses_.rend(); ++clause) {
    const Syntax& syntax = clause->syntax;
    const auto is_this = [&](const std::string& name) { return io::equal_ignoring_case(name, syntax.name); };
    if (!syntax.name.empty() && std::erase_if(needed, is_this) == 0) continue;
    std::ranges::copy(column_names(syntax), std::back_inserter(needed));
    lines.push_back((syntax.name.empty() ? "where " : "let ") + syntax.source);
  }
  std::ranges::reverse(lines);
  return lines;
}

std::unique_ptr<io::TableSource> evaluated(std::unique_ptr<io::TableSource> source, Program program,
                                           std::string definition,
                                           std::function<void(const io::Batch&)> check) {
  return std::make_unique<EvaluatedSource>(std::move(source), std::move(program), std::move(definition),
                                           std::move(check));
}

}  // namespace fanin::table::expression
