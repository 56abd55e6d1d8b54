#include "table/rows/best_rows.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "fanin/detail/dataset/shuffle_node.hpp"

namespace fanin::table {
namespace {

using detail::Buckets;
using detail::Node;

/// Keeps up to twice the limit of records, and then drops the worse half. The worst that is left is a bar
/// that later rows must pass. If the records outgrow their share of memory, they are all stored, and it
/// starts anew.
class BestRows {
 public:
  BestRows(const SortSpec& spec, detail::BlockStore& store, std::size_t list)
      : spec_(spec),
        limit_(*spec.limit),
        sign_(spec.keys.front().order.descending ? -1 : 1),
        codec_(spec),
        store_(store),
        list_(list),
        charge_(store.memory()) {}

  void add(const io::Batch& batch) {
    for (const std::size_t row : candidates(batch)) {
      if (bar_) {
        const std::string_view leading = codec_.leading_key(batch, row);
        if (leading > std::string_view(*bar_).substr(0, leading.size())) continue;
      }
      const std::string_view record = codec_.encode(batch, row);
      if (bar_ && record >= *bar_) continue;
      bytes_ += bytes_of(records_.emplace_back(record, detail::Nothing()));
      if (records_.size() / 2 >= limit_) drop_the_worse();
      if (bytes_ > store_.memory().budget().working_set()) store();
    }
    charge_.set(bytes_);
  }

  void store() {
    drop_the_worse();
    detail::write_records<SortRecord>(store_, list_, records_);
    records_.clear();
    bytes_ = 0;
  }

 private:
  static std::size_t bytes_of(const SortRecord& record) {
    return 2 * sizeof record + detail::heap_bytes(record);
  }

  /// Leaves out the rows whose leading number is worse than the limit's worth of numbers seen so far.
  std::span<const std::uint16_t> candidates(const io::Batch& batch) {
    std::size_t count = 0;
    const auto keep_if_not_worse = [&](auto number_at) {
      count = 0;
      for (std::size_t row = 0; row < batch.rows; ++row) {
        rows_[count] = static_cast<std::uint16_t>(row);
        count += !(sign_ * number_at(row) > number_bar_);
      }
    };
    const io::Column column = spec_.leading_number ? batch.columns[*spec_.leading_number] : io::Column();
    const auto choose = [&] {
      if (column.all(io::Kind::real))
        return keep_if_not_worse([&](std::size_t row) { return column.numbers[row].real; });
      keep_if_not_worse([&](std::size_t row) { return column.real(row); });
    };
    choose();
    if (limit_ > most_numbers) return {rows_.data(), count};
    for (const std::size_t row : std::span(rows_.data(), count)) {
      if (const double number = column.real(row); !std::isnan(number)) numbers_.push_back(sign_ * number);
    }
    if (numbers_.size() / 2 >= limit_) {
      std::ranges::nth_element(numbers_, numbers_.begin() + static_cast<std::ptrdiff_t>(limit_) - 1);
      numbers_.resize(limit_);
      number_bar_ = numbers_.back();
      choose();
    }
    return {rows_.data(), count};
  }

  void drop_the_worse() {
    if (records_.size() < limit_) return;
    const auto last = records_.begin() + static_cast<std::ptrdiff_t>(limit_) - 1;
    std::ranges::nth_element(records_, last, {}, &SortRecord::first);
    bar_ = last->first;
    for (; records_.size() > limit_; records_.pop_back()) bytes_ -= bytes_of(records_.back());
  }

  static constexpr std::size_t most_numbers = 1 << 18;

  const SortSpec& spec_;
  std::uint64_t limit_;
  double sign_;
  SortCodec codec_;
  detail::BlockStore& store_;
  std::size_t list_;
  detail::Charge charge_;
  std::vector<SortRecord> records_;
  std::size_t bytes_ = 0;
  std::optional<std::string> bar_;
  std::vector<double> numbers_;  ///< The best leading numbers, times `sign_`.
  double number_bar_ = std::numeric_limits<double>::infinity();
  std::array<std::uint16_t, detail::batch_rows> rows_{};
};

}  // namespace

detail::NodePtr best_rows(const detail::NodePtr& input, const SortSpec& spec) {
  return detail::shuffle_node(
      {.name = "best rows",
       .parents = {{input}},
       .partitions = input->runtime().comm.size(),
       .bucketed = false},
      [spec](Node& self, Buckets& buckets) {
        if (*spec.limit == 0) return;
        BestRows best(spec, buckets.store(),
                      Buckets::list(self.own_partitions().front(), detail::Section::first));
        each_partition(self.parent(), spec.steals, [&](int partition) {
          each_batch(self.parent(), partition, [&](const io::Batch& batch) {
            const detail::PhaseTimer timer(self.runtime().recorder, Phase::combining);
            best.add(batch);
          });
        });
        best.store();
      },
      detail::read_buckets(detail::record_format<SortRecord>));
}

}  // namespace fanin::table
