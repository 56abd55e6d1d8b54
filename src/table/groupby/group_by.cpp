#include "table/groupby/group_by.hpp"

#include <fmt/core.h>

#include "fanin/dataset/by_key.hpp"
#include "table/batch_source.hpp"
#include "table/groupby/aggregator.hpp"
#include "table/groupby/input_checks.hpp"
#include "table/groupby/sorted_rows.hpp"

namespace fanin::table {
namespace {

using detail::Buckets;
using detail::Node;
using detail::NodePtr;

/// A column that has one integer in every row.
class ConstantColumn {
 public:
  explicit ConstantColumn(std::int64_t value) { numbers_.fill({.integer = value}); }
  io::Column view() const { return {.present = bit(io::Kind::integer), .numbers = numbers_.data()}; }

 private:
  std::array<io::Number, detail::batch_rows> numbers_;
};

/// One query's aggregators, and how a batch of the source is fed to them.
///
/// `count_distinct` takes two shuffles. The first finds the distinct (keys, marker, value), so one group's
/// values spread over all ranks. Each then goes to the main aggregator as a row that holds nothing but its
/// marker.
class GroupBy {
 public:
  GroupBy(io::TableFiles& files, const GroupByQuery& query)
      : keys_(query.keys.size()),
        aggregator_(keys_, AggregateSet(query)),
        distinct_aggregator_(keys_ + 2, AggregateSet(), Equality::by_value) {
    std::vector<io::ColumnRequest> requests;
    const auto request = [&](const io::ColumnRequest& column) {
      return requests.push_back(column), requests.size() - 1;
    };
    for (const std::string& key : query.keys) request({key, io::Reading::key});
    for (const auto& input : aggregates().inputs)
      input_columns_.push_back(input ? request(*input) : no_input);
    for (const AggregateSet::Marker& marker : aggregates().markers) {
      if (marker.distinct_of)
        distinct_.push_back(
            {request(*marker.distinct_of), ConstantColumn(static_cast<std::int64_t>(marker.input))});
    }
    source = files.open(requests);
    checks_.emplace(aggregates(), keys_, input_columns_, *source);
  }

  std::shared_ptr<io::TableSource> source;
  std::vector<io::Kind> key_kinds;
  std::uint64_t rows_read = 0;

  const AggregateSet& aggregates() const { return aggregator_.aggregates(); }

  void map(Node& self, Buckets& buckets, const std::string& checkpoint) {
    detail::Runtime& runtime = self.runtime();
    detail::MapSide side(aggregator_, buckets, true);
    Buckets distinct_buckets(runtime.memory, self.partitions(),
                             distinct_.empty() ? 1 : buckets.per_partition());
    detail::MapSide distinct_side(distinct_aggregator_, distinct_buckets, true);

    using Saved = std::pair<std::uint64_t, InputChecks::Seen>;
    std::uint64_t unsaved_rows = 0;
    const detail::MapState state{
        {&side, &distinct_side},
        "",
        [&] {
          return std::string(detail::to_bytes(Saved(std::exchange(unsaved_rows, 0), checks_->seen())).view());
        },
        [&](std::string_view bytes) {
          const auto [rows, seen] = detail::from_bytes<Saved>(bytes);
          rows_read += rows;
          checks_->add(seen);
        }};
    map_partitions_resumably(self, checkpoint, state, [&](int partition) {
      self.parent().each_batch<io::Batch>(partition, [&](std::span<io::Batch> batches) {
        const io::Batch& batch = batches.front();
        checks_->check(batch, partition);
        rows_read += batch.rows;
        unsaved_rows += batch.rows;
        aggregator_.add(own_rows(batch), side, buckets);
        for (const Distinct& distinct : distinct_)
          distinct_aggregator_.add(distinct_rows(batch, distinct), distinct_side, distinct_buckets);
      });
    });
    if (!distinct_.empty()) {
      exchange(runtime, distinct_buckets, self.placement());
      ++runtime.recorder.stage().shuffles;
      for (const int partition : self.own_partitions()) {
        distinct_aggregator_.reduce(distinct_buckets, partition, [&](const RowsView& found) {
          aggregator_.add(marker_rows(found), side, buckets);
        });
      }
    }
    side.flush();
    key_kinds = checks_->finish(runtime.comm);
    rows_read = runtime.comm.sum(rows_read);
  }

  void sample(Node& self, detail::FunctionRef<void(const RowsView&)> visit) {
    for (const int partition : self.own_partitions()) aggregator_.sample(*self.buckets, partition, visit);
  }

  void reduce(Node& self, int partition, detail::Sink sink) {
    const auto hand_on = [&](RowsView rows) { sink(std::span(&rows, 1)); };
    aggregator_.reduce(*self.buckets, partition, hand_on);
    if (keys_ > 0 || rows_read > 0 || partition > 0) return;
    // The whole input is one group even if it has no rows, as in SQL.
    std::vector<io::ColumnBuffer> buffers(aggregates().results.size());
    columns_.clear();
    for (std::size_t i = 0; i < buffers.size(); ++i) {
      aggregates().results[i].fill(0, 1, buffers[i]);
      columns_.push_back(buffers[i].view());
    }
    hand_on({1, columns_});
  }

 private:
  struct Distinct {
    std::size_t column;
    ConstantColumn marker;
  };

  RowsView own_rows(const io::Batch& batch) {
    columns_.assign(batch.columns.begin(), batch.columns.begin() + keys_);
    for (const std::size_t column : input_columns_)
      columns_.push_back(column != no_input ? batch.columns[column] : io::Column());
    for (const AggregateSet::Marker& marker : aggregates().markers) {
      if (!marker.distinct_of) columns_[keys_ + marker.input] = ones_.view();
    }
    return {batch.rows, columns_};
  }

  RowsView distinct_rows(const io::Batch& batch, const Distinct& distinct) {
    columns_.assign(batch.columns.begin(), batch.columns.begin() + keys_);
    columns_.insert(columns_.end(), {distinct.marker.view(), batch.columns[distinct.column]});
    return {batch.rows, columns_};
  }

  RowsView marker_rows(const RowsView& found) {
    columns_.assign(found.columns.begin(), found.columns.begin() + keys_);
    columns_.resize(keys_ + aggregates().inputs.size());
    marker_kinds_.resize(aggregates().inputs.size());
    for (const AggregateSet::Marker& marker : aggregates().markers) {
      auto& kinds = marker_kinds_[marker.input];
      for (std::size_t row = 0; row < found.count; ++row) {
        const bool marked =
            found.columns[keys_].numbers[row].integer == static_cast<std::int64_t>(marker.input) &&
            found.columns[keys_ + 1].kind(row) != io::Kind::missing;
        kinds[row] = marked ? io::Kind::integer : io::Kind::missing;
      }
      columns_[keys_ + marker.input] = {bit(io::Kind::integer) | bit(io::Kind::missing), kinds.data(),
                                        ones_.view().numbers};
    }
    return {found.count, columns_};
  }

  std::size_t keys_;
  Aggregator aggregator_;
  Aggregator distinct_aggregator_;
  std::vector<std::size_t> input_columns_;  ///< Where each of the aggregates' inputs is in a batch.
  std::vector<Distinct> distinct_;
  std::optional<InputChecks> checks_;
  ConstantColumn ones_{1};
  std::vector<io::Column> columns_;
  std::vector<std::array<io::Kind, detail::batch_rows>> marker_kinds_;
};

/// Each column has batch buffers outside the budget's shares. Those of a few hundred fit the allowance.
void check_width(std::size_t columns, std::size_t budget) {
  constexpr std::size_t column_bytes = 100 << 10;
  constexpr std::size_t allowance = 24 << 20;
  if (columns * column_bytes <= allowance + budget / 8) return;
  throw detail::usage_error(fmt::format("a result of {} columns needs a budget of at least --memory {}M",
                                        columns, ((columns * column_bytes - allowance) * 8 >> 20) + 1));
}

NodePtr grouped_rows(const std::shared_ptr<detail::Session>& session, GroupBy& job,
                     const GroupByQuery& query) {
  const NodePtr input = batch_source(session, job.source);
  const int ranks = session->runtime.comm.size();
  NodePtr grouped = detail::shuffle_node(
      {"groupby", {{input, true}}, ranks, HashPartitioner(ranks)},
      [&](Node& self, Buckets& buckets) { job.map(self, buckets, query.checkpoint); },
      [&job](Node& self, int partition, detail::Sink sink) { job.reduce(self, partition, sink); });
  grouped->define(detail::hash_key(std::pair(query.keys, query.weight)));
  for (const auto& definition : job.aggregates().definitions) grouped->define(detail::hash_key(definition));
  return grouped;
}

}  // namespace

GroupByTotals group_by(const std::shared_ptr<detail::Session>& session, io::TableFiles& table,
                       const GroupByQuery& query, io::Output& output) {
  GroupBy job(table, query);
  const std::size_t width = query.keys.size() + job.aggregates().results.size();
  check_width(width, session->runtime.memory.budget().total);
  NodePtr result = grouped_rows(session, job, query);
  if (query.sort && !query.keys.empty())
    result = sorted_rows(result, query.keys.size(), width, std::bind_front(&GroupBy::sample, &job));

  std::uint64_t groups = 0;
  result->run_action("write", [&] {
    std::vector<io::OutputColumn> header;
    for (std::size_t i = 0; i < query.keys.size(); ++i) header.push_back({query.keys[i], job.key_kinds[i]});
    for (const AggregateSet::Result& aggregate : job.aggregates().results) header.push_back(aggregate.column);
    output.start(std::move(header));
    for (const int partition : result->own_partitions()) {
      result->each_batch<RowsView>(partition, [&](std::span<RowsView> batch) {
        const detail::PhaseTimer timer(session->runtime.recorder, Phase::writing);
        output.write(partition, batch.front().count, batch.front().columns);
      });
    }
    groups = output.commit();
  });
  return {job.rows_read, groups};
}

}  // namespace fanin::table
