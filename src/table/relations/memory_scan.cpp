#include <fmt/format.h>

#include "table/relations/operands.hpp"
#include "table/relations/operations.hpp"
#include "table/relations/projection.hpp"
#include "table/rows/readings.hpp"

namespace fanin::table {
namespace {

/// Makes all ranks agree on types and units. A rank on which a column has no values is ignored, because an
/// empty array often has an arbitrary type. Collective.
void reconcile(Columns& columns, const std::vector<bool>& have_values, detail::Communicator& comm) {
  using Meaning = std::tuple<ColumnType, std::string, std::string>;
  using Report = std::pair<std::vector<char>, std::vector<Meaning>>;
  Report own{{have_values.begin(), have_values.end()}, {}};
  for (const io::ColumnInfo& column : columns)
    own.second.emplace_back(column.type, column.units, column.calendar);
  const std::uint64_t hash = detail::hash_key(own.second);
  if (const std::uint64_t greatest = comm.max(hash); greatest == comm.min(hash)) return;

  const std::vector<detail::ByteBuffer> reports = comm.all_gather(detail::to_bytes(own).view());
  std::vector<int> first(columns.size(), -1);  // The first rank with values.
  for (int rank = 0; rank < comm.size(); ++rank) {
    const auto [counts, meanings] = detail::from_bytes<Report>(reports[rank].view());
    for (std::size_t i = 0; i < columns.size(); ++i) {
      if (counts[i] == 0 && rank > 0) continue;
      io::ColumnInfo& column = columns[i];
      const auto& [type, units, calendar] = meanings[i];
      if (first[i] < 0) std::tie(column.type, column.units, column.calendar) = meanings[i];
      if (first[i] < 0 && counts[i] != 0) first[i] = rank;
      column.numeric = holds_numbers(column.type);
      const bool same_kind = holds_numbers(type) == column.numeric;
      if (!same_kind || units != column.units || calendar != column.calendar) {
        throw detail::usage_error(
            fmt::format("from_arrays: {} has {} on rank {} than on rank {}", detail::in_quotes(column.name),
                        same_kind ? "other units" : "another type, of text or numbers,", rank, first[i]));
      }
      if (type != column.type) column.type = ColumnType::number;
    }
  }
}

/// The caller's arrays, as one partition for each rank.
class ArrayScan final : public Relation {
 public:
  ArrayScan(std::shared_ptr<const ArrayRows> arrays, detail::Communicator& comm)
      : arrays_(std::move(arrays)) {
    columns_ = columns_of(arrays_->columns);
    require_distinct_names(names_of(columns_));
    std::vector<bool> have_values(columns_.size());
    for (const std::vector<NamedArray>& chunk : arrays_->chunks) {
      rows_ += common_rows(chunk, "from_arrays");
      const std::vector<bool> found = columns_with_values(chunk);
      for (std::size_t i = 0; i < found.size(); ++i) have_values[i] = have_values[i] || found[i];
    }
    reconcile(columns_, have_values, comm);
    all_rows_ = comm.sum(rows_);
  }

  Stream open(const Demand& demand) override {
    demand.describe("read arrays: " + joined(names_of(demand.requests)));
    std::vector<std::size_t> positions;
    bool parses_text = false;
    for (const io::ColumnRequest& request : demand.requests) {
      positions.push_back(position_of(columns_, request.name));
      parses_text |= request.reading == io::Reading::number && !columns_[positions.back()].numeric;
    }
    const int ranks = demand.execution.runtime().comm.size();
    const detail::NodePtr node = detail::make_node(
        demand.execution.session(), {.name = "from_arrays", .placement = {ranks, ranks}},
        [arrays = arrays_, positions](detail::Node& self, int partition, detail::Sink sink) {
          ChunkReader reader(fmt::format("the arrays of rank {}", partition), positions, true);
          for (const std::vector<NamedArray>& chunk : arrays->chunks) {
            reader.read(chunk, [&](const io::Batch& batch) {
              self.runtime().comm.check();
              self.runtime().recorder.stage().input_records += batch.rows;
              emit_batch(sink, batch);
            });
          }
        });
    node->define(std::nullopt);
    return {parses_text ? reread(node, columns_, demand.requests) : node,
            all_rows_ * sizeof(io::Number) * std::max<std::size_t>(columns_.size(), 2),
            [rows = rows_](int /*own partition*/) { return std::optional<std::uint64_t>(rows); }};
  }

 private:
  std::shared_ptr<const ArrayRows> arrays_;
  std::size_t rows_ = 0;
  std::uint64_t all_rows_;  ///< Of all ranks.
};

/// Batches that a dataset makes of its records.
class BatchScan final : public Relation {
 public:
  BatchScan(detail::NodePtr batches, Columns columns) : batches_(std::move(batches)) {
    columns_ = std::move(columns);
  }

  Stream open(const Demand& demand) override {
    demand.describe("read a dataset: " + joined(names_of(demand.requests)));
    std::vector<std::size_t> positions;
    for (const io::ColumnRequest& request : demand.requests)
      positions.push_back(position_of(columns_, request.name));
    return {reread(picked(batches_, std::move(positions)), columns_, demand.requests,
                   ColumnReading::As::unmarked)};
  }

 private:
  detail::NodePtr batches_;
};

}  // namespace

Binder scan_arrays(const std::shared_ptr<detail::Session>& session, ArrayRows rows) {
  if (rows.columns.empty()) throw detail::usage_error("from_arrays needs at least one column");
  return [session, arrays = std::make_shared<const ArrayRows>(std::move(rows))](const Names& /*hints*/) {
    return as_source(std::make_unique<ArrayScan>(arrays, session->runtime.comm));
  };
}

Binder scan_batches(detail::NodePtr batches, Columns columns) {
  require_distinct_names(names_of(columns));
  return [batches = std::move(batches), columns = std::move(columns)](const Names& /*hints*/) {
    return as_source(std::make_unique<BatchScan>(batches, columns));
  };
}

}  // namespace fanin::table
