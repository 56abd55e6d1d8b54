#include "table/groupby/run_weights.hpp"

#include "table/groupby/place_kernels.hpp"

namespace fanin::table {

namespace {

constexpr std::size_t long_weight_run = 32;

}  // namespace

bool RunWeights::take(const io::Column& column, const io::Batch& batch) {
  using io::Encoding;
  if (column.may_hold(io::Kind::wide) || column.may_hold(io::Kind::text)) return false;
  const bool by_entry = column.encoding == Encoding::constant ||
                        (column.encoding != Encoding::flat && column.encoding != Encoding::dictionary &&
                         batch.runs.ends.size() * long_weight_run <= batch.rows);
  encoding_ = by_entry ? column.encoding : Encoding::flat;
  runs_ = batch.runs;
  may_miss_ = column.may_hold(io::Kind::missing);
  const io::Column source = by_entry ? io::entries_of(column) : column;
  const std::size_t count = by_entry ? batch.entries(column) : batch.rows;
  const bool is_laid_out_anew = source.encoding == Encoding::dictionary ||
                                (source.encoding == Encoding::runs && batch.runs.length == 0);
  const std::uint64_t layout = count << 32 | batch.runs.length << 6 |
                               static_cast<unsigned>(source.encoding) << 3 | static_cast<unsigned>(encoding_);
  const std::uint64_t stamp = is_laid_out_anew ? 0 : io::joint_stamp(column.stamp, layout);
  const bool is_new = std::exchange(stamp_, stamp) != stamp || stamp == 0;

  const std::optional<Reals> reals = source.encoding == Encoding::flat ? Reals::of(source) : std::nullopt;
  if (reals && !reals->narrow) {
    entries_ = static_cast<const double*>(reals->values);
  } else {
    converted_.resize(count);
    entries_ = converted_.data();
  }
  if (is_new && entries_ == converted_.data()) {
    if (reals) io::widen(source, count, reinterpret_cast<io::Number*>(converted_.data()));
    for (std::size_t first = 0; first < count && !reals; first += detail::batch_rows) {
      const std::size_t rows = std::min(detail::batch_rows, count - first);
      const io::Column plain = flatten_(source, batch.runs, first, rows);
      for (std::size_t row = 0; row < rows; ++row) converted_[first + row] = plain.real(row);
    }
  }
  if (is_new)
    magnitudes_ = reals ? magnitudes_in(source, count) : magnitudes_of({entries_, false, may_miss_}, count);
  if (is_new) {
    same_ahead_.clear();
    found_runs_ = 1;
    if (by_row() && stamp != 0) find_runs(count);
  }
  most_parts_ =
      found_runs_ * (encoding_ == Encoding::flat ? 1 : std::max<std::size_t>(batch.runs.ends.size(), 1));
  return !column.may_hold(io::Kind::integer) || magnitudes_.greatest < 0x1p53;
}

void RunWeights::find_runs(std::size_t count) {
  const io::Column bits{.present = bit(io::Kind::integer),
                        .numbers = reinterpret_cast<const io::Number*>(entries_)};
  std::vector<std::uint32_t> ends;
  if (!find_run_ends(bits, count, long_weight_run, ends)) return;
  found_runs_ = ends.size();
  same_ahead_.resize(count);
  std::uint32_t entry = 0;
  for (const std::uint32_t end : ends) {
    for (; entry < end; ++entry) same_ahead_[entry] = end - entry;
  }
}

}  // namespace fanin::table
