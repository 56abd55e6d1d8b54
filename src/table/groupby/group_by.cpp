#include "table/groupby/group_by.hpp"

#include <cmath>

#include "fanin/detail/dataset/checkpoint.hpp"
#include "fanin/detail/dataset/shuffle_node.hpp"
#include "fanin/detail/shuffle/exchange.hpp"
#include "table/groupby/dense_merge.hpp"
#include "table/groupby/input_checks.hpp"
#include "table/groupby/large_groups.hpp"
#include "table/groupby/tree_merge.hpp"

namespace fanin::table {
namespace {

using detail::Buckets;
using detail::Node;
using detail::NodePtr;

// If no rank has more, a partition's groups fit the cache, and one bucket holds them.
constexpr std::size_t few_state_bytes = 1 << 20;
constexpr std::size_t few_dense_places = 8192;

/// A column that has one integer in every row.
class ConstantColumn {
 public:
  explicit ConstantColumn(std::int64_t value) { numbers_.fill({.integer = value}); }
  io::Column view() const { return {.present = bit(io::Kind::integer), .numbers = numbers_.data()}; }

 private:
  std::array<io::Number, detail::batch_rows> numbers_;
};

/// Where a query's inputs are in a batch.
struct InputLayout {
  struct Distinct {
    std::size_t column;
    std::size_t marker;
  };

  InputLayout(const GroupByQuery& query, const AggregateSet& aggregates) {
    const auto request = [&](const io::ColumnRequest& column) {
      return requests.push_back(column), requests.size() - 1;
    };
    for (const std::string& key : query.keys) request({key, io::Reading::key});
    for (const auto& input : aggregates.inputs) input_columns.push_back(input ? request(*input) : no_input);
    for (const AggregateSet::Marker& marker : aggregates.markers) {
      if (marker.distinct_of) distinct.push_back({request(*marker.distinct_of), marker.input});
    }
    for (const Aggregate& aggregate : query.aggregates) {
      if (aggregate.function != Aggregate::Function::approx_distinct) continue;
      const auto inputs = std::span(requests).subspan(query.keys.size());
      const auto is_its_input = [&](const io::ColumnRequest& input) {
        return input.name == aggregate.columns[0] && input.reading != io::Reading::key;
      };
      sketched.push_back(&*std::ranges::find_if(inputs, is_its_input) - requests.data());
    }
  }

  Requests requests;
  std::vector<std::size_t> input_columns;  ///< For each of the aggregates' inputs.
  std::vector<Distinct> distinct;
  std::vector<std::size_t> sketched;
};

unsigned kinds_in(const io::Column& column, std::size_t rows) {
  if ((column.present & (column.present - 1)) == 0) return column.present;
  unsigned kinds = 0;
  for (std::size_t row = 0; row < rows; ++row) kinds |= bit(column.kinds[row]);
  return kinds;
}

/// One query's aggregators, and how a batch of the input is fed to them.
///
/// `count_distinct` takes two shuffles. The first finds the distinct (keys, marker, value), so one group's
/// values spread over all ranks. Each then goes to the main aggregator as a row that holds nothing but its
/// marker.
class GroupBy {
 public:
  explicit GroupBy(const GroupByQuery& query)
      : query_(query),
        keys_(query.keys.size()),
        aggregator_(keys_, AggregateSet(query)),
        distinct_aggregator_(keys_ + 2, AggregateSet(), Equality::by_value),
        layout_(query, aggregates()),
        kinds_seen_(layout_.requests.size()),
        real_keys_(keys_) {
    for (const InputLayout::Distinct& distinct : layout_.distinct)
      markers_.emplace_back(static_cast<std::int64_t>(distinct.marker));
  }

  GroupByFindings map(Node& self, Buckets& buckets, const GroupBySettings& settings) {
    detail::Runtime& runtime = self.runtime();
    Node& input = self.parent();
    InputChecks checks(aggregates(), keys_, layout_.input_columns, [&](int partition, VisitBatch visit) {
      if (input.definition() && !input.follows_shuffle()) each_batch(input, partition, visit);
    });
    const std::uint64_t expected_rows = settings.expected_rows / runtime.comm.size();
    if (runtime.hosts.names.size() == 1) aggregator_.expect_local_rows(expected_rows);
    detail::MapSide side(aggregator_, buckets, true);
    Buckets distinct_buckets(runtime.memory, self.partitions(),
                             markers_.empty() ? 1 : buckets.per_partition());
    detail::MapSide distinct_side(distinct_aggregator_, distinct_buckets, true);

    std::optional<DenseAggregator> dense;
    bool hashed = !settings.checkpoint.empty();
    if (DenseAggregator::suits(query_)) dense.emplace(query_, expected_rows, aggregator_, buckets);

    using Saved = std::pair<std::uint64_t, InputChecks::Seen>;
    std::uint64_t unsaved_rows = 0;
    const detail::MapState state{
        .sides = {&side, &distinct_side},
        .save =
            [&] {
              if (dense) dense->drain();
              return std::string(
                  detail::to_bytes(Saved(std::exchange(unsaved_rows, 0), checks.seen())).view());
            },
        .restore =
            [&](std::string_view bytes) {
              const auto [rows, seen] = detail::from_bytes<Saved>(bytes);
              rows_ += rows;
              checks.add(seen);
            },
        .steals = settings.steals};
    io::BatchFlattener flatten;
    const auto add_by_hashes = [&](const io::Batch& batch) {
      for (const std::size_t column : layout_.sketched)
        kinds_seen_[column] |= kinds_in(batch.columns[column], batch.rows);
      aggregator_.add(own_rows(batch), side);
      for (std::size_t i = 0; i < markers_.size(); ++i)
        distinct_aggregator_.add(distinct_rows(batch, i), distinct_side);
      hashed = true;
    };
    map_partitions_resumably(self, settings.checkpoint, state, [&](int partition) {
      each_encoded_batch(input, partition, [&](const io::Batch& batch) {
        checks.check(batch, partition);
        rows_ += batch.rows;
        unsaved_rows += batch.rows;
        if (!dense || !dense->add(batch.with(own_rows(batch).columns))) flatten(batch, add_by_hashes);
      });
    });
    if (!markers_.empty()) {
      exchange(runtime, distinct_buckets, self.placement(), [&](Buckets& found, std::size_t bucket) {
        recombine_bucket(distinct_aggregator_, found, bucket);
      });
      ++runtime.recorder.stage().shuffles;
      distinct_buckets.read_once = true;
      for (const int partition : self.own_partitions()) {
        distinct_aggregator_.reduce(distinct_buckets, partition, [&](const RowsView& found) {
          aggregator_.add(marker_rows(found), side);
        });
      }
    }
    if (!runtime.comm.any(!buckets.store().empty() || aggregator_.bytes() > few_state_bytes ||
                          (dense && dense->index().layout().places() > few_dense_places)))
      buckets.narrow();
    side.flush();
    const std::vector<io::Kind> key_kinds = checks.finish(runtime.comm);
    for (std::size_t key = 0; key < keys_; ++key) {
      if (key_kinds[key] == io::Kind::real) real_keys_[key] = std::make_unique<RealKey>();
    }
    TreeMerge tree(runtime, aggregator_, buckets, settings.depth);
    const bool by_tree = tree.suits(keys_, dense ? dense->index().layout().places() : 0);
    if (dense && !by_tree)
      merge_ = DenseMerge::start(query_, hashed ? nullptr : &*dense, runtime.comm, buckets);
    if (dense && !merge_) dense->drain();
    large_ = LargeGroups::take_from(buckets, aggregator_, keys_, runtime);
    if (by_tree) tree.deliver(self.placement());
    for (std::size_t key = 0; key < keys_ && merge_; ++key) {
      if (!real_keys_[key]) continue;
      io::Column& values = merge_->dictionaries[key];
      values = real_keys_[key]->dictionary.changed(values, values.dictionary_size,
                                                   [&](const io::Column& plain, std::size_t rows) {
                                                     return as_reals(plain, rows, real_keys_[key]->batch);
                                                   });
    }
    rows_ = runtime.comm.sum(rows_);
    return {rows_, mixed_inputs(runtime.comm)};
  }

  void recombine(Buckets& buckets, std::size_t bucket) {
    merge_ ? merge_->recombine(buckets, bucket) : recombine_bucket(aggregator_, buckets, bucket);
  }

  void reduce(Buckets& buckets, int partition, const io::Origin& origin, VisitBatch visit) {
    if (merge_) return merge_->reduce(buckets, partition, origin, visit);
    aggregator_.reduce(buckets, partition, [&](const RowsView& rows) {
      columns_.assign(rows.columns.begin(), rows.columns.end());
      if (large_) large_->fill_in(columns_, rows.count);
      for (std::size_t key = 0; key < keys_; ++key) {
        if (real_keys_[key]) columns_[key] = as_reals(columns_[key], rows.count, real_keys_[key]->batch);
      }
      visit({rows.count, columns_, origin});
    });
    if (keys_ > 0 || rows_ > 0 || partition > 0) return;
    // The whole input is one group even if it has no rows, as in SQL.
    std::vector<io::ColumnBuffer> buffers(aggregates().results.size());
    columns_.clear();
    for (std::size_t i = 0; i < buffers.size(); ++i) {
      aggregates().results[i].fill(0, 1, buffers[i]);
      columns_.push_back(buffers[i].view());
    }
    visit({1, columns_, origin});
  }

 private:
  struct RealKey {
    io::ColumnBuffer batch;
    io::ColumnStore dictionary;
  };

  const AggregateSet& aggregates() const { return aggregator_.aggregates(); }

  /// The key 2.0 is kept as 2, so that the two are one group. This makes it a float again, unless it is so
  /// large that it would then be written with an exponent.
  static io::Column as_reals(const io::Column& keys, std::size_t rows, io::ColumnBuffer& buffer) {
    buffer.clear();
    for (std::size_t row = 0; row < rows; ++row) {
      const bool converts = keys.kind(row) == io::Kind::integer && std::abs(keys.real(row)) < 1e15;
      buffer.set(row, converts ? keys.real(row) : keys[row]);
    }
    return buffer.view();
  }

  Names mixed_inputs(detail::Communicator& comm) const {
    std::vector<std::size_t> columns = layout_.sketched;
    for (const InputLayout::Distinct& distinct : layout_.distinct) columns.push_back(distinct.column);
    Names mixed;
    for (const std::size_t column : columns) {
      const bool has_numbers = comm.any((kinds_seen_[column] & io::number_kinds) != 0);
      if (has_numbers && comm.any((kinds_seen_[column] & bit(io::Kind::text)) != 0))
        mixed.push_back(layout_.requests[column].name);
    }
    return mixed;
  }

  RowsView own_rows(const io::Batch& batch) {
    columns_.assign(batch.columns.begin(), batch.columns.begin() + keys_);
    for (const std::size_t column : layout_.input_columns)
      columns_.push_back(column != no_input ? batch.columns[column] : io::Column());
    for (const AggregateSet::Marker& marker : aggregates().markers) {
      if (!marker.distinct_of) columns_[keys_ + marker.input] = ones_.view();
    }
    return {batch.rows, columns_};
  }

  RowsView distinct_rows(const io::Batch& batch, std::size_t distinct) {
    columns_.assign(batch.columns.begin(), batch.columns.begin() + keys_);
    columns_.insert(columns_.end(),
                    {markers_[distinct].view(), batch.columns[layout_.distinct[distinct].column]});
    return {batch.rows, columns_};
  }

  RowsView marker_rows(const RowsView& found) {
    columns_.assign(found.columns.begin(), found.columns.begin() + keys_);
    columns_.resize(keys_ + aggregates().inputs.size());
    marker_kinds_.resize(layout_.distinct.size());
    const io::Number* markers = found.columns[keys_].numbers;
    const io::Column& values = found.columns[keys_ + 1];
    for (std::size_t i = 0; i < layout_.distinct.size(); ++i) {
      const auto [column, marker] = layout_.distinct[i];
      unsigned seen = 0;
      for (std::size_t row = 0; row < found.count; ++row) {
        const io::Kind kind =
            markers[row].integer == static_cast<std::int64_t>(marker) ? values.kind(row) : io::Kind::missing;
        marker_kinds_[i][row] = kind != io::Kind::missing ? io::Kind::integer : io::Kind::missing;
        seen |= bit(kind);
      }
      kinds_seen_[column] |= seen;
      columns_[keys_ + marker] = {bit(io::Kind::integer) | bit(io::Kind::missing), marker_kinds_[i].data(),
                                  ones_.view().numbers};
    }
    return {found.count, columns_};
  }

  GroupByQuery query_;
  std::size_t keys_;
  Aggregator aggregator_;
  Aggregator distinct_aggregator_;
  InputLayout layout_;
  std::vector<ConstantColumn> markers_;  ///< For each `count_distinct`.
  ConstantColumn ones_{1};
  std::uint64_t rows_ = 0;
  std::vector<unsigned> kinds_seen_;  ///< By input column, for those whose distinct values are counted.
  std::vector<std::unique_ptr<RealKey>> real_keys_;  ///< For the keys that held floats.
  std::unique_ptr<DenseMerge> merge_;   ///< If the buckets hold ranges of places, and not hashed keys.
  std::unique_ptr<LargeGroups> large_;  ///< If the ranks have found some groups' quantiles together.
  std::vector<io::Column> columns_;
  std::vector<std::array<io::Kind, detail::batch_rows>> marker_kinds_;
};

}  // namespace

Requests group_by_requests(const GroupByQuery& query) {
  return InputLayout(query, AggregateSet(query)).requests;
}

bool is_order_free(const GroupByQuery& query) {
  using Function = Aggregate::Function;
  return std::ranges::none_of(query.aggregates, [](const Aggregate& aggregate) {
    return std::ranges::count(
               std::array{Function::var, Function::std, Function::pvar, Function::pstd, Function::corr},
               aggregate.function) > 0;
  });
}

NodePtr group_by(const NodePtr& input, const GroupByQuery& query, GroupBySettings settings) {
  const auto job = std::make_shared<std::optional<GroupBy>>();
  const ResultOrigin origin = settings.origin;
  detail::ShuffleSpec spec{"groupby", {{input, true}}, input->runtime().comm.size()};
  // The values for quantiles do not shrink when they are merged.
  if (AggregateSet(query).holistic.empty())
    spec.recombine = [job](Node& /*self*/, Buckets& buckets, std::size_t bucket) {
      (*job)->recombine(buckets, bucket);
    };
  NodePtr grouped = detail::shuffle_node(
      std::move(spec),
      [job, query, settings = std::move(settings)](Node& self, Buckets& buckets) {
        settings.on_mapped(job->emplace(query).map(self, buckets, settings));
        buckets.read_once = !settings.read_twice;
      },
      [job, origin](Node& self, int partition, detail::Sink sink) {
        (*job)->reduce(*self.buckets, partition, origin,
                       [&](const io::Batch& batch) { emit_batch(sink, batch); });
      });
  grouped->define(detail::hash_key(std::pair(query.keys, query.weight)));
  for (const auto& definition : AggregateSet(query).definitions)
    grouped->define(detail::hash_key(definition));
  return grouped;
}

}  // namespace fanin::table
