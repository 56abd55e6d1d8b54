#include <fmt/format.h>

#include <set>

#include "io/letter_case.hpp"
#include "table/expression/rewriting.hpp"
#include "table/numeric/jobs.hpp"
#include "table/relations/operands.hpp"
#include "table/relations/operations.hpp"
#include "table/relations/projection.hpp"
#include "table/rows/readings.hpp"
#include "table/rows/stored.hpp"

namespace fanin::table {
namespace {

/// Which columns a job works on.
struct Choice {
  const char* argument;  ///< The one that lists them.
  Names wanted;          ///< All, if there are none.
  Names ignore;
  std::optional<std::string> label;

  RelationPtr bind(const Binder& input) const {
    Names hints;
    add_hints(hints, wanted);
    add_hints(hints, ignore);
    if (label) add_hints(hints, {*label});
    return input(hints);
  }

  Columns columns(RelationPtr& input) const {
    Operands operands(input, argument);
    std::set<std::string> left_out;
    for (const std::string& name : operands.items(ignore)) {
      if (!operands.is_column(name))
        throw detail::input_error(
            fmt::format("{}: there is no column {}", detail::setting("ignore"), detail::in_quotes(name)));
      for (const std::string& column : operands.columns(name))
        left_out.insert(find_column(input->columns(), column)->name);
    }
    if (label && operands.is_column(*label))
      left_out.insert(find_column(input->columns(), operands.column(*label))->name);

    Columns columns = wanted.empty() ? listed_columns(input->columns()) : Columns();
    std::set<std::string> seen;
    for (auto [name, column] : operands.named(wanted)) {
      if (!io::equal_ignoring_case(name, column)) {
        add_let(input, expression::parse_let(detail::setting(argument), expression::back_quoted(name) + "=" +
                                                                            expression::back_quoted(column)));
        column = name;
      }
      if (!seen.insert(columns.emplace_back(*find_column(input->columns(), column)).name).second)
        throw detail::usage_error(fmt::format("column {} is named twice", detail::in_quotes(name)));
    }
    std::erase_if(columns, [&](const io::ColumnInfo& column) {
      return left_out.contains(column.name) || (wanted.empty() && column.name.empty());
    });
    if (columns.empty()) throw detail::input_error("there are no columns to work on");
    return columns;
  }

  /// The numeric ones among those. `warning` gets the others.
  Names numbers(RelationPtr& input, std::string& warning) const {
    Names names;
    Names others;
    for (const io::ColumnInfo& column : columns(input)) {
      column.numeric || !wanted.empty() ? names.push_back(column.name)
                                        : others.push_back(detail::in_quotes(column.name));
    }
    if (names.empty()) {
      throw detail::input_error(fmt::format("no column is numeric: {} (for numbers such as 1,5 pass {})",
                                            joined(others), detail::setting("decimal_comma", true)));
    }
    if (!others.empty()) warning = "left out, as not numeric: " + joined(others);
    return names;
  }
};

struct Job {
  const char* name;
  OnSummary on_summary;
  RelationPtr input;
  Names inputs;  ///< The columns that it reads.
  std::string warning;
  Columns results;
  /// Whether a checkpoint keeps its iterations. Otherwise it keeps its input.
  bool iterates = false;
  std::function<NumericResult(const JobInput&, const Demand&)> run;

  void add_results(const Names& names, ColumnType type) {
    for (const std::string& column : names)
      results.push_back({.name = column, .numeric = type != ColumnType::text, .type = type});
  }
};

/// A job that runs when it is opened, and gives its small result as one partition.
class NumericJob final : public Relation {
 public:
  explicit NumericJob(Job job) : job_(std::move(job)) {
    columns_ = job_.results;
    // If columns share a name, the earlier ones get a "_" appended.
    std::set<std::string> taken;
    for (auto column = columns_.rbegin(); column != columns_.rend(); ++column) {
      while (!taken.insert(column->name).second) column->name += '_';
    }
  }

  Stream open(const Demand& demand) override {
    demand.describe(fmt::format("{} of {}", job_.name, joined(job_.inputs)));
    const OpenInput open_input = [&](const Requests& requests) {
      Demand input_demand = demand.of_drained_input(requests);
      input_demand.order = Order::repeatable;
      const detail::NodePtr node = job_.input->open(input_demand).node;
      return job_.iterates ? node
                           : resumable(demand.execution, node, requests.size(),
                                       origin_of("the input", job_.input->columns()));
    };
    if (demand.execution.only_explains()) {
      Requests requests;
      for (const std::string& name : job_.inputs) requests.push_back({name});
      return {open_input(requests)};
    }
    if (!job_.warning.empty()) warn(demand.execution.runtime(), job_.warning);
    NumericResult result = job_.run({open_input, demand.execution.runtime().memory.budget().total}, demand);
    if (job_.on_summary) job_.on_summary(result.summary);
    std::vector<std::size_t> positions;
    for (const io::ColumnRequest& request : demand.requests)
      positions.push_back(position_of(columns_, request.name));
    return {reread(result_node(demand.execution, std::move(result), std::move(positions)), columns_,
                   demand.requests)};
  }

 private:
  detail::NodePtr result_node(const Execution& execution, NumericResult result,
                              std::vector<std::size_t> positions) const {
    const ResultOrigin origin(fmt::format("the result of {}", job_.name));
    return detail::make_node(
        execution.session(),
        {.name = job_.name, .placement = detail::Placement(std::vector{0}), .by_key = true},
        [result = std::move(result), positions = std::move(positions), origin](
            detail::Node& /*self*/, int /*partition*/, detail::Sink sink) {
          // A wide result comes in short batches, whose buffers are then hardly touched.
          constexpr std::size_t most_cells = 1 << 16;
          const std::size_t step =
              std::clamp<std::size_t>(most_cells / (positions.size() + 1), 1, io::batch_rows);
          std::vector<io::ColumnBuffer> buffers(positions.size());
          std::vector<io::Column> columns(positions.size());
          for (std::size_t first = 0; first < result.rows; first += step) {
            const std::size_t count = std::min(step, result.rows - first);
            for (std::size_t i = 0; i < positions.size(); ++i) {
              buffers[i].clear();
              for (std::size_t row = 0; row < count; ++row) {
                const io::Value value = result.cell(first + row, positions[i]);
                const auto* text = std::get_if<std::string_view>(&value);
                buffers[i].set(row, text != nullptr ? buffers[i].keep(*text) : value);
              }
              columns[i] = buffers[i].view();
            }
            emit_batch(sink, {count, columns, origin});
          }
        });
  }

  Job job_;
};

RelationPtr as_relation(Job job) { return as_source(std::make_unique<NumericJob>(std::move(job))); }

CheckpointFinder checkpoint_of(const Demand& demand) {
  return [&execution = demand.execution] { return execution.next_checkpoint(); };
}

}  // namespace

Binder statistics(Binder input, StatsOptions options) {
  return [input = std::move(input), options = std::move(options)](const Names& /*hints*/) {
    const Choice choice{"columns", options.columns.list, options.ignore.list};
    Job job{"stats", options.on_summary, choice.bind(input)};
    job.add_results({"column"}, ColumnType::text);
    if (options.corr) {
      job.inputs = choice.numbers(job.input, job.warning);
      job.add_results(job.inputs, ColumnType::float64);
      job.run = [names = job.inputs, depth = options.depth](const JobInput& input, const Demand& /*demand*/) {
        return correlation_matrix(input, names, depth);
      };
    } else {
      const Columns columns = choice.columns(job.input);
      job.inputs = names_of(columns);
      job.add_results({"count", "missing"}, ColumnType::int64);
      job.add_results({"mean", "std"}, ColumnType::float64);
      job.add_results({"min", "max"}, ColumnType::number);
      job.run = [columns, depth = options.depth](const JobInput& input, const Demand& /*demand*/) {
        return column_statistics(input, columns, depth);
      };
    }
    return as_relation(std::move(job));
  };
}

Binder regression(Binder input, LogregOptions options) {
  return [input = std::move(input), options = std::move(options)](const Names& /*hints*/) {
    const Choice choice{"features", options.features.list, options.ignore.list, options.label};
    Job job{
        .name = "logreg", .on_summary = options.on_summary, .input = choice.bind(input), .iterates = true};
    const Names features = job.inputs = choice.numbers(job.input, job.warning);
    LogregOptions bound = options;
    job.inputs.push_back(bound.label = Operands(job.input, "label").column(options.label));
    job.add_results({"term"}, ColumnType::text);
    job.add_results({"coefficient"}, ColumnType::float64);
    job.run = [features, bound](const JobInput& input, const Demand& demand) {
      return logreg(input, features, bound, checkpoint_of(demand));
    };
    return as_relation(std::move(job));
  };
}

Binder clustering(Binder input, KmeansOptions options, Binder init) {
  return [input = std::move(input), options = std::move(options),
          init = std::move(init)](const Names& /*hints*/) {
    const Choice choice{"features", options.features.list, options.ignore.list};
    Job job{
        .name = "kmeans", .on_summary = options.on_summary, .input = choice.bind(input), .iterates = true};
    job.inputs = choice.numbers(job.input, job.warning);
    job.add_results({"cluster", "size"}, ColumnType::int64);
    job.add_results(job.inputs, ColumnType::float64);
    const std::shared_ptr<Relation> centres = init ? init(job.inputs) : nullptr;
    for (const std::string& name : centres ? job.inputs : Names()) {
      if (find_column(centres->columns(), name) == nullptr) centres->refuse_column(name);
    }
    job.run = [features = job.inputs, options, centres](const JobInput& input, const Demand& demand) {
      const OpenInput open_centres = [&](const Requests& requests) {
        return centres->open({demand.execution, requests}).node;
      };
      return kmeans(input, features, options, {centres ? open_centres : nullptr, input.budget},
                    checkpoint_of(demand));
    };
    return as_relation(std::move(job));
  };
}

}  // namespace fanin::table
