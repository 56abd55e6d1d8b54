#include "table/groupby/run_weights.hpp"

#include "io/encoding/packed_numbers.hpp"

namespace fanin::table {

bool RunWeights::take(const io::Column& column, const io::Batch& batch) {
  using io::Encoding;
  if (column.may_hold(io::Kind::wide) || column.may_hold(io::Kind::text)) return false;
  constexpr std::size_t long_run = 16;
  const bool repeats = column.encoding == Encoding::constant ||
                       (column.encoding == Encoding::runs && batch.runs.ends.size() * long_run <= batch.rows);
  encoding_ = repeats ? column.encoding : Encoding::flat;
  runs_ = batch.runs;
  may_miss_ = column.may_hold(io::Kind::missing);
  const io::Column source = repeats ? io::entries_of(column) : column;
  const std::size_t count = repeats ? batch.entries(column) : batch.rows;
  const bool is_laid_out_anew = source.encoding == Encoding::dictionary ||
                                (source.encoding == Encoding::runs && batch.runs.length == 0);
  const std::uint64_t stamp =
      is_laid_out_anew ? 0 : io::joint_stamp(column.stamp, count << 32 | batch.runs.length);
  const bool is_new = std::exchange(stamp_, stamp) != stamp || stamp == 0;

  const std::optional<Reals> reals = source.encoding == Encoding::flat ? Reals::of(source) : std::nullopt;
  if (reals && !reals->narrow) {
    entries_ = static_cast<const double*>(reals->values);
  } else if (is_new) {
    converted_.resize(count);
    entries_ = converted_.data();
    if (reals) io::widen(source, count, reinterpret_cast<io::Number*>(converted_.data()));
    for (std::size_t first = 0; first < count && !reals; first += detail::batch_rows) {
      const std::size_t rows = std::min(detail::batch_rows, count - first);
      const io::Column plain = flatten_(source, batch.runs, first, rows);
      for (std::size_t row = 0; row < rows; ++row) converted_[first + row] = plain.real(row);
    }
  }
  if (is_new) magnitudes_ = magnitudes_of(reals.value_or(Reals{entries_, false, may_miss_}), count);
  return !column.may_hold(io::Kind::integer) || magnitudes_.greatest < 0x1p53;
}

}  // namespace fanin::table
