#include "fanin/detail/combine/prefix_sort.hpp"

#include <algorithm>
#include <numeric>
#include <vector>

namespace fanin::detail {
namespace {

constexpr std::size_t few_items = 24;
constexpr int most_bin_bits = 16;

void insertion_sort(std::span<SortItem> items) {
  for (std::size_t i = 1; i < items.size(); ++i) {
    const SortItem item = items[i];
    std::size_t at = i;
    for (; at > 0 && item.prefix < items[at - 1].prefix; --at) items[at] = items[at - 1];
    items[at] = item;
  }
}

}  // namespace

// A counting sort over the range that the prefixes span, with about one item to a bin. Crowded bins are
// sorted the same way, which takes at least five bits off the range each time.
void sort_by_prefix(std::span<SortItem> items, SortItem* scratch) {
  if (items.size() <= few_items) return insertion_sort(items);
  std::uint64_t least = UINT64_MAX;
  std::uint64_t most = 0;
  for (const SortItem& item : items) {
    least = std::min(least, item.prefix);
    most = std::max(most, item.prefix);
  }
  if (least == most) return;
  const int bin_bits = std::min(static_cast<int>(std::bit_width(items.size())) + 1, most_bin_bits);
  const int shift = std::max(static_cast<int>(std::bit_width(most - least)) - bin_bits, 0);

  std::vector<std::uint32_t> ends(((most - least) >> shift) + 2);
  for (const SortItem& item : items) ++ends[((item.prefix - least) >> shift) + 1];
  const bool crowded = std::ranges::max(ends) > few_items;
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  for (const SortItem& item : items) scratch[ends[(item.prefix - least) >> shift]++] = item;
  std::copy_n(scratch, items.size(), items.begin());
  if (shift == 0) return;
  for (std::size_t bin = 0, start = 0; crowded && bin + 1 < ends.size(); start = ends[bin++]) {
    if (ends[bin] - start > few_items) sort_by_prefix(items.subspan(start, ends[bin] - start), scratch);
  }
  insertion_sort(items);  // No item is more than a small bin from its place.
}

// All the binary searches take each step together, so that none waits for its own last load.
void count_bounds_below(std::span<const std::uint64_t> prefixes, std::span<const std::uint64_t> bounds,
                        std::uint32_t* counts) {
  std::fill_n(counts, prefixes.size(), 0);
  for (std::size_t left = bounds.size(); left > 0;) {
    const auto step = static_cast<std::uint32_t>(std::max<std::size_t>(left / 2, 1));
    const std::uint64_t* probes = bounds.data() + step - 1;
    for (std::size_t row = 0; row < prefixes.size(); ++row)
      counts[row] += step & -std::uint32_t{probes[counts[row]] < prefixes[row]};
    left -= step;
  }
}

}  // namespace fanin::detail
