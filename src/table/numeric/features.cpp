#include "table/numeric/features.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "table/numbers.hpp"

namespace fanin::table {
namespace {

std::vector<io::ColumnRequest> feature_requests(const FeatureSpec& spec) {
  std::vector<io::ColumnRequest> requests;
  requests.reserve(spec.names.size() + 1);
  for (const std::string& name : spec.names) requests.push_back({name, io::Reading::number});
  if (spec.label) requests.push_back({*spec.label, io::Reading::any});
  return requests;
}

MemoryNeeds feature_needs(const FeatureSpec& spec) {
  const std::size_t row_bytes = (spec.names.size() + 1) * sizeof(double);
  return {spec.needs.working_bytes + row_bytes * (io::batch_rows + 8 * tile_rows),
          std::max(spec.needs.accumulator_bytes, 2 * row_bytes)};
}

/// Checks batches, and turns them into tiles.
class TileWriter {
 public:
  TileWriter(const FeatureSpec& spec, std::span<const std::string> names, detail::BlockStore& store)
      : spec_(spec),
        names_(names),
        store_(store),
        values_(names.size() * stride),
        tile_(names.size() * tile_rows) {
    if (spec.positive) positive_number_ = as_real(io::CellFormat().parse(*spec.positive));
  }

  /// Returns the number of rows that were kept.
  std::size_t add(std::size_t list, const io::Batch& batch) {
    bool finite = true;
    for (std::size_t column = 0; column < names_.size(); ++column) finite &= convert(batch, column);
    const std::size_t rows = finite ? batch.rows : drop_incomplete_rows(batch);
    for (std::size_t done = 0, count = 0; done < rows; done += count) {
      count = std::min(rows - done, tile_rows - filled_);
      for (std::size_t column = 0; column < names_.size(); ++column) {
        std::copy_n(values(column) + done, count, &tile_[column * tile_rows + filled_]);
      }
      filled_ += count;
      if (filled_ == tile_rows) flush(list);
    }
    return rows;
  }

  void flush(std::size_t list) {
    if (std::exchange(filled_, 0) != 0)
      store_.append(list, {reinterpret_cast<const char*>(tile_.data()), std::span(tile_).size_bytes()});
  }

 private:
  /// Padded, because columns that are a power of two apart would conflict in the same cache sets.
  static constexpr std::size_t stride = io::batch_rows + 8;

  double* values(std::size_t column) { return &values_[column * stride]; }

  [[noreturn]] void refuse(const io::Batch& batch, std::size_t row, std::size_t column,
                           const std::string& problem) const {
    throw detail::input_error(fmt::format("{}, column {}: {}", batch.origin.locate(row),
                                          detail::in_quotes(names_[column]), problem));
  }

  /// Returns whether all values are finite.
  bool convert(const io::Batch& batch, std::size_t column) {
    const io::Column cells = batch.columns[column];
    double* out = values(column);
    if (column == spec_.names.size()) {
      for (std::size_t row = 0; row < batch.rows; ++row) out[row] = label(batch, row);
    } else if (cells.all(io::Kind::real)) {
      std::memcpy(out, cells.numbers, batch.rows * sizeof *out);
    } else {
      for (std::size_t row = 0; row < batch.rows; ++row) out[row] = cells.real(row);
    }
    double poison = 0;
#pragma omp simd reduction(+ : poison)
    for (std::size_t row = 0; row < batch.rows; ++row) poison += out[row] * 0;
    return poison == 0;
  }

  double label(const io::Batch& batch, std::size_t row) const {
    const io::Column& cells = batch.columns.back();
    const bool is_text = cells.kind(row) == io::Kind::text;
    const double number = cells.real(row);
    if (cells.kind(row) == io::Kind::missing) return number;
    if (spec_.positive)
      return (is_text ? cells.texts[row] == *spec_.positive : number == positive_number_) ? 1 : 0;
    if (number == 0 || number == 1) return number;
    refuse(batch, row, spec_.names.size(),
           fmt::format("the label {} is not 0 or 1 (name the one that counts as 1 with {})",
                       is_text ? detail::in_quotes(cells.texts[row]) : fmt::format("{}", number),
                       detail::setting("positive")));
  }

  std::size_t drop_incomplete_rows(const io::Batch& batch) {
    std::size_t kept = 0;
    for (std::size_t row = 0; row < batch.rows; ++row) {
      bool complete = true;
      for (std::size_t column = 0; column < names_.size(); ++column) {
        const double value = values(column)[kept] = values(column)[row];
        if (std::isinf(value))
          refuse(batch, row, column,
                 fmt::format("the value is infinite ({} can leave such rows out)", detail::setting("where")));
        if (!std::isnan(value)) continue;
        if (!spec_.drop_missing)
          refuse(batch, row, column,
                 fmt::format("the value is missing ({} leaves such rows out)",
                             detail::setting("drop_missing", true)));
        complete = false;
      }
      kept += complete;
    }
    return kept;
  }

  const FeatureSpec& spec_;
  std::span<const std::string> names_;
  detail::BlockStore& store_;
  double positive_number_ = NAN;
  std::vector<double> values_;
  std::vector<double> tile_;
  std::size_t filled_ = 0;
};

}  // namespace

Features::Features(const JobInput& input, const FeatureSpec& spec)
    : names_(spec.names),
      passes_(input, feature_requests(spec), spec.depth, feature_needs(spec)),
      store_(runtime().memory, passes_.node().own_partitions().size()),
      row_starts_(passes_.node().partitions() + 1) {
  if (spec.label) names_.push_back(*spec.label);
  detail::Node& node = passes_.node();
  node.define(detail::hash_key(std::tuple(names_, spec.positive, spec.drop_missing,
                                          detail::TreeDepth(spec.depth).levels, node.partitions())));
  node.run_action("cache of the features", [&] {
    TileWriter writer(spec, names_, store_);
    for (const int partition : node.own_partitions()) {
      const std::size_t list = list_of(partition);
      passes_.read(partition, [&](const io::Batch& batch) {
        const std::size_t kept = writer.add(list, batch);
        row_starts_[partition + 1] += kept;
        dropped_rows_ += batch.rows - kept;
      });
      writer.flush(list);
    }
    node.runtime().comm.sum(row_starts_);
    dropped_rows_ = node.runtime().comm.sum(dropped_rows_);
  });
  std::partial_sum(row_starts_.begin(), row_starts_.end(), row_starts_.begin());
}

std::size_t Features::list_of(int partition) const {
  const std::vector<int>& own = passes_.node().own_partitions();
  return std::ranges::lower_bound(own, partition) - own.begin();
}

void Features::each_run(int partition, detail::FunctionRef<void(const Tiles&)> visit) {
  std::uint64_t row = row_starts_[partition];
  store_.read(list_of(partition), [&](std::string_view block) {
    const std::size_t rows =
        std::min<std::uint64_t>(block.size() / sizeof(double) / columns(), row_starts_[partition + 1] - row);
    visit({reinterpret_cast<const double*>(block.data()), rows, columns(), row});
    row += rows;
  });
}

std::vector<double> Features::sums(const char* name, std::size_t count, std::size_t lanes,
                                   detail::FunctionRef<void(const Tiles&, double*)> add) {
  detail::LargeVector<double> partial(count * lanes);
  const auto fold = [&](std::vector<double>& totals, int partition) {
    std::ranges::fill(partial, 0);
    each_run(partition, [&](const Tiles& tiles) { add(tiles, partial.data()); });
    for (std::size_t i = 0; i < count; ++i)
      totals[i] = std::accumulate(&partial[i * lanes], &partial[i * lanes] + lanes, 0.0);
  };
  return passes_.aggregate(name, std::vector<double>(count), fold, elementwise(std::plus<>()));
}

Spread Features::spread() {
  Spread spread{std::vector<double>(columns()), std::vector<double>(columns())};
  // The two-pass algorithm: the first pass estimates the means, and the second sums deviations from them.
  for (const char* name : {"means", "variances"}) {
    const std::vector<double> totals =
        sums(name, 2 * columns(), tile_rows,
             [&](const Tiles& tiles, double* lanes) { add_deviations(tiles, spread.means.data(), lanes); });
    for (std::size_t column = 0; column < columns(); ++column) {
      const double shift = totals[column] / static_cast<double>(rows());
      spread.means[column] += shift;
      spread.variances[column] =
          std::max(totals[columns() + column] / static_cast<double>(rows()) - shift * shift, 0.0);
    }
  }
  for (std::size_t column = 0; column < columns(); ++column) {
    constexpr double most_variance = 1e250;  // Leaves room for sums of squared distances.
    if (spread.variances[column] <= most_variance) continue;
    throw detail::input_error(fmt::format("column {} spreads too widely to be squared: scale it with {}",
                                          detail::in_quotes(names_[column]), detail::setting("let")));
  }
  return spread;
}

std::vector<double> Features::collect() {
  using Values = std::vector<double>;
  const auto add = [](Values& values, const Tiles& tiles) {
    for (std::size_t row = 0; row < tiles.rows; ++row) tiles.append_row(row, values);
  };
  return aggregate("collect", Values(), add, [](Values& left, const Values& right) {
    left.insert(left.end(), right.begin(), right.end());
  });
}

}  // namespace fanin::table
