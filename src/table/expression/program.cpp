#include "table/expression/program.hpp"

#include <map>
#include <tuple>

namespace fanin::table::expression {
namespace {

unsigned kinds_refused_as(Type wanted) {
  return wanted == Type::number ? io::bit(Kind::text) : wanted == Type::text ? number_kinds : 0;
}

Type wanted_by(io::Reading reading) {
  return reading == io::Reading::number ? Type::number
         : reading == io::Reading::key  ? Type::written
                                        : Type::any;
}

class ProgramBuilder {
 public:
  explicit ProgramBuilder(const Formulas& formulas) : formulas_(formulas) {
    program_.segments.emplace_back();
  }

  void add_filter(std::size_t formula) {
    const std::size_t step = lower(formula, Type::number, false);
    program_.segments.back().filter = step;
    program_.segments.emplace_back();
  }

  void add_output(const OutputRequest& output) {
    const std::optional<std::string>& column = formulas_[output.formula].column;
    const Type wanted = wanted_by(output.reading);
    program_.outputs.push_back(column ? load(*column, wanted, output.decoded_time, false)
                                      : lower(output.formula, wanted, false));
  }

  Program finish() && {
    for (std::size_t step = 0; step < program_.steps.size(); ++step) {
      if (program_.steps[step].per_file) continue;
      for (std::size_t segment = lives_[step].first; segment < lives_[step].second; ++segment) {
        program_.segments[segment].carried.push_back(step);
      }
    }
    return std::move(program_);
  }

 private:
  /// `guarded` says that only some rows need the result.
  std::size_t lower(std::size_t index, Type wanted, bool guarded) {
    const Formula& formula = formulas_[index];
    if (formula.column) return load(*formula.column, wanted, wanted == Type::time, guarded);
    // Only a column has units.
    if (wanted == Type::time) wanted = Type::text;
    const bool open = formula.function.result == Type::any;
    const std::pair key(index, open ? wanted : formula.function.result);
    if (const auto known = computed_.find(key); known != computed_.end()) return use(known->second);

    Step step{.function = formula.function,
              .refused = open ? kinds_refused_as(wanted) : 0,
              .label = formula.label,
              .per_file = true,
              .literal = !formula.function.reads_file};
    const bool chooses = formula.function.guard == Guard::branches;
    // `min` and `max` must see numbers as numbers, even where their result is wanted as text.
    const Type passed = open && (chooses || wanted == Type::number) ? wanted : Type::any;
    for (std::size_t i = 0; i < formula.arguments.size(); ++i) {
      const Type parameter = formula.function.parameters[i];
      const std::size_t argument = lower(formula.arguments[i], parameter == Type::any ? passed : parameter,
                                         guarded || (i > 0 && formula.function.guard != Guard::none));
      step.arguments.push_back(argument);
      step.per_file &= program_.steps[argument].per_file;
      if (i > 0 || !chooses) step.literal &= program_.steps[argument].literal;
    }
    return computed_[key] = append(std::move(step));
  }

  std::size_t load(const std::string& name, Type wanted, bool decoded_time, bool guarded) {
    // The reader would reject a word even in a row that does not need the value, so the step checks instead.
    // The exception is a reader that moves such rows to the bad rows, which it does before any filter.
    const io::ColumnInfo* column = formulas_.find_column(name);
    const bool sets_aside =
        wanted == Type::number && !guarded && column != nullptr && column->sets_words_aside;
    const std::tuple key(name, wanted, decoded_time, sets_aside);
    if (const auto known = loaded_.find(key); known != loaded_.end()) return use(known->second);

    const bool in_all_rows = sets_aside || (!guarded && program_.segments.size() == 1);
    io::Reading reading =
        wanted == Type::text || wanted == Type::written ? io::Reading::key : io::Reading::any;
    if (wanted == Type::number && in_all_rows) reading = io::Reading::number;

    const auto [request, is_new] =
        requested_.try_emplace({name, reading, decoded_time}, program_.requests.size());
    if (is_new) program_.requests.push_back({name, reading, decoded_time});
    return loaded_[key] = append({.request = request->second,
                                  .refused = kinds_refused_as(wanted),
                                  .label = "column " + detail::in_quotes(name)});
  }

  std::size_t append(Step step) {
    const std::size_t segment = program_.segments.size() - 1;
    if (!step.per_file) program_.segments.back().steps.push_back(program_.steps.size());
    program_.steps.push_back(std::move(step));
    lives_.emplace_back(segment, segment);
    return program_.steps.size() - 1;
  }

  std::size_t use(std::size_t step) {
    lives_[step].second = program_.segments.size() - 1;
    return step;
  }

  const Formulas& formulas_;
  Program program_;
  std::vector<std::pair<std::size_t, std::size_t>> lives_;  ///< The first and the last segment of each step.
  std::map<std::pair<std::size_t, Type>, std::size_t> computed_;
  std::map<std::tuple<std::string, Type, bool, bool>, std::size_t> loaded_;
  std::map<std::tuple<std::string, io::Reading, bool>, std::size_t> requested_;
};

}  // namespace

Program make_program(const Formulas& formulas, const std::vector<std::size_t>& conditions,
                     const std::vector<OutputRequest>& outputs) {
  ProgramBuilder builder(formulas);
  for (const std::size_t condition : conditions) builder.add_filter(condition);
  for (const OutputRequest& output : outputs) builder.add_output(output);
  return std::move(builder).finish();
}

}  // namespace fanin::table::expression
