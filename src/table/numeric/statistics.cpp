// stats: the group-by's states, for one group, merged along a tree.

#include <fmt/format.h>

#include "fanin/wording.hpp"
#include "io/text/number.hpp"
#include "table/groupby/aggregate_set.hpp"
#include "table/numeric/passes.hpp"

namespace fanin::table {
namespace {

struct TextCounts {
  std::int64_t texts = 0;
  std::int64_t with_commas = 0;  ///< Such as 1,5.
  std::string example;           ///< The start of the first, or of the first that holds a value.

  void add_example(std::string_view text) {
    constexpr std::size_t longest = 40;
    text = text.substr(0, longest);
    if (example.empty() || (text != example && io::may_mean_missing(example) && !io::may_mean_missing(text)))
      example = text;
  }
  void serialize(auto& archive, unsigned /*version*/) { archive& texts& with_commas& example; }
};

/// What some partitions add up to.
struct ColumnTotals {
  std::uint64_t rows = 0;
  std::vector<TextCounts> texts;
  std::string states;  ///< Encoded and padded. Empty if there are no rows.

  void serialize(auto& archive, unsigned /*version*/) { archive& rows& texts& states; }
};

/// The states of `count`, `mean`, `std`, `min` and `max` of each column.
class ColumnStates {
 public:
  static constexpr std::size_t results_per_column = 5;

  explicit ColumnStates(std::size_t columns) : columns_(columns) {
    using Function = Aggregate::Function;
    for (std::size_t i = 0; i < columns; ++i) {
      add_value_count(aggregates_, "", i);
      add_sum(aggregates_, {.function = Function::mean}, i, no_input);
      add_variance(aggregates_, {.function = Function::std}, i, no_input);
      add_extreme(aggregates_, {.function = Function::min}, i);
      add_extreme(aggregates_, {.function = Function::max}, i);
    }
    start();
  }

  /// A column with text is only counted, so for such a batch the states see only which cells are missing.
  void update(const io::Batch& batch, ColumnTotals& totals) {
    totals.rows += batch.rows;
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      const io::Column& column = columns_[i] = batch.columns[i];
      const std::int64_t texts = count_of_kind(io::Kind::text, column, batch.rows);
      columns_[i].present &= ~bit(io::Kind::text);
      if (texts == 0) continue;
      totals.texts[i].texts += texts;
      count_commas(batch.columns[i], batch.rows, totals.texts[i]);
      add_examples(batch.columns[i], batch.rows, totals.texts[i]);
      columns_[i] = gaps_of(batch.columns[i], batch.rows, i);
    }
    for (const auto& state : aggregates_.bounded)
      state->update({std::span(first_group_).first(batch.rows), storage_, columns_});
  }

  void merge(std::string_view encoded) {
    if (encoded.empty()) return;
    detail::ByteReader reader(encoded.substr(0, encoded.size() - detail::padding_bytes));
    for (const auto& state : aggregates_.bounded)
      state->merge({std::span(first_group_).first(1), storage_, {}}, {&reader, 1});
  }

  /// Encodes the states, and starts afresh.
  std::string take() {
    detail::ByteBuffer out;
    for (const auto& state : aggregates_.bounded) {
      state->finish(storage_);
      state->encode(0, out);
    }
    start();
    return std::string(out.view()).append(detail::padding_bytes, '\0');
  }

  std::vector<io::Value> results() const {
    std::vector<io::Value> values;
    const auto buffer = std::make_unique<io::ColumnBuffer>();
    for (const AggregateSet::Result& result : aggregates_.results) {
      result.fill(0, 1, *buffer);
      values.push_back(buffer->view()[0]);
    }
    return values;
  }

 private:
  void start() {
    for (const auto& state : aggregates_.bounded) state->clear();
    storage_.clear();
    storage_.reserve(1);
    storage_.grow_to(1);
  }

  static void count_commas(const io::Column& column, std::size_t rows, TextCounts& counts) {
    for (std::size_t row = 0; row < rows; ++row)
      counts.with_commas += column.kind(row) == io::Kind::text && io::may_be_number(column.texts[row]) &&
                            io::is_number_with_commas(column.texts[row]);
  }

  static void add_examples(const io::Column& column, std::size_t rows, TextCounts& counts) {
    // Without numbers beside them, one is enough.
    std::size_t most = column.may_hold(io::Kind::integer) || column.may_hold(io::Kind::real) ? rows : 1;
    for (std::size_t row = 0; row < rows && most > 0; ++row) {
      if (column.kind(row) != io::Kind::text) continue;
      counts.add_example(column.texts[row]);
      --most;
    }
  }

  /// A 0 for each cell that is not missing.
  io::Column gaps_of(const io::Column& column, std::size_t rows, std::size_t index) {
    static constexpr std::array<io::Number, io::batch_rows> zeros{};
    if (!column.may_hold(io::Kind::missing))
      return {.present = bit(io::Kind::integer), .numbers = zeros.data()};
    auto& kinds = gap_kinds_[index];
    for (std::size_t row = 0; row < rows; ++row)
      kinds[row] = column.kinds[row] == io::Kind::missing ? io::Kind::missing : io::Kind::integer;
    return {bit(io::Kind::integer) | bit(io::Kind::missing), kinds.data(), zeros.data()};
  }

  AggregateSet aggregates_;
  GroupStorage storage_{0};
  std::array<Group, io::batch_rows> first_group_{};
  std::vector<io::Column> columns_;
  std::map<std::size_t, std::array<io::Kind, io::batch_rows>> gap_kinds_;
};

void warn_of_text(detail::Runtime& runtime, const std::string& column, char decimal_point,
                  std::int64_t values, const TextCounts& counts) {
  if (2 * counts.with_commas > counts.texts) {
    warn(runtime, fmt::format("column {} is only counted, since its numbers have commas (for 1,5 pass {})",
                              detail::in_quotes(column), detail::setting("decimal_comma", true)));
  } else if (counts.texts > 0 && values >= 2 * counts.texts) {
    warn(runtime,
         fmt::format("column {} is only counted, since it has {} among {}: {}", detail::in_quotes(column),
                     detail::counted(counts.texts, "word"), detail::counted(values - counts.texts, "number"),
                     io::why_not_a_number(counts.example, decimal_point)));
  }
}

}  // namespace

NumericResult column_statistics(const JobInput& input, const Columns& columns, std::optional<int> depth) {
  std::vector<io::ColumnRequest> requests;
  for (const io::ColumnInfo& column : columns)
    requests.push_back({column.name, column.numeric ? io::Reading::number : io::Reading::any});
  const std::size_t width = requests.size();
  const Passes passes(input, requests, depth,
                      {.working_bytes = width * (16 << 10), .accumulator_bytes = width * 512});

  // The tree merges only between partitions, so one set of states can serve both for folding and for merging.
  ColumnStates states(width);
  const auto fold = [&](ColumnTotals& totals, int partition) {
    passes.read(partition, [&](const io::Batch& batch) { states.update(batch, totals); });
    if (totals.rows > 0) totals.states = states.take();
  };
  const auto merge = [&](ColumnTotals& left, const ColumnTotals& right) {
    if (right.rows == 0) return;
    left.rows += right.rows;
    for (std::size_t i = 0; i < width; ++i) {
      left.texts[i].texts += right.texts[i].texts;
      left.texts[i].with_commas += right.texts[i].with_commas;
      if (right.texts[i].texts > 0) left.texts[i].add_example(right.texts[i].example);
    }
    states.merge(left.states);
    states.merge(right.states);
    left.states = states.take();
  };
  const ColumnTotals totals =
      passes.aggregate("stats", ColumnTotals{.texts = std::vector<TextCounts>(width)}, fold, merge);
  states.merge(totals.states);

  constexpr std::size_t stride = ColumnStates::results_per_column;
  std::vector<io::Value> values = states.results();
  for (std::size_t i = 0; i < width; ++i) {
    warn_of_text(passes.node().runtime(), requests[i].name, columns[i].format.decimal_point,
                 std::get<std::int64_t>(values[i * stride]), totals.texts[i]);
    if (totals.texts[i].texts > 0) std::fill_n(&values[i * stride + 1], stride - 1, io::Value());
  }
  const auto cell = [requests, values, rows = static_cast<std::int64_t>(totals.rows)](
                        std::size_t row, std::size_t field) -> io::Value {
    const io::Value* own = &values[row * stride];
    if (field == 0) return requests[row].name;
    return field == 1 ? own[0] : field == 2 ? rows - std::get<std::int64_t>(own[0]) : own[field - 2];
  };
  return {width, cell, detail::counted(totals.rows, "row") + ", " + detail::counted(width, "column")};
}

}  // namespace fanin::table
