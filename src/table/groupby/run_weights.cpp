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
  if (by_row() && stamp != 0) find_runs(count, batch.rows, is_new);
  return !column.may_hold(io::Kind::integer) || magnitudes_.greatest < 0x1p53;
}

void RunWeights::find_runs(std::size_t count, std::size_t rows, bool is_new) {
  const io::Column bits{.present = bit(io::Kind::integer),
                        .numbers = reinterpret_cast<const io::Number*>(entries_)};
  if (is_new && !find_run_ends(bits, count, long_weight_run, found_ends_)) found_ends_.clear();
  if (found_ends_.empty()) return;
  if (is_new || run_ends_.back() != rows) {
    run_ends_.clear();
    run_weights_.clear();
    for (std::size_t start = 0; start < rows; start += count) {
      for (const std::uint32_t end : found_ends_) {
        run_ends_.push_back(start + end);
        run_weights_.push_back(entries_[end - 1]);
      }
    }
  }
  encoding_ = io::Encoding::runs;
  runs_ = {run_ends_};
  entries_ = run_weights_.data();
}

}  // namespace fanin::table
