#include "table/groupby/place_kernels.hpp"

#include "base/vectors.hpp"
#include "io/encoding/entries.hpp"

#define HWY_DISABLED_TARGETS FANIN_ALL_BUT_AVX2
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "table/groupby/place_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace fanin::table::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// NOLINTBEGIN(bugprone-signed-char-misuse): those are numbers
template <class T>
std::pair<std::int64_t, std::int64_t> integer_bounds(const T* numbers, std::size_t count) {
  T least = numbers[0];
  T greatest = numbers[0];
  const hn::ScalableTag<T> tag;
  const std::size_t lanes = hn::Lanes(tag);
  std::size_t at = 0;
  if (count >= 2 * lanes) {
    decltype(hn::Zero(tag)) bounds[4] = {hn::Set(tag, least), hn::Set(tag, least), hn::Set(tag, least),
                                         hn::Set(tag, least)};
    for (; at + 2 * lanes <= count; at += 2 * lanes) {
#pragma GCC unroll 2
      for (std::size_t i = 0; i < 2; ++i) {
        const auto number = hn::LoadU(tag, numbers + at + i * lanes);
        bounds[i] = hn::Min(bounds[i], number);
        bounds[2 + i] = hn::Max(bounds[2 + i], number);
      }
    }
    T by_lane[hn::MaxLanes(tag)];
    hn::StoreU(hn::Min(bounds[0], bounds[1]), tag, by_lane);
    least = *std::min_element(by_lane, by_lane + lanes);
    hn::StoreU(hn::Max(bounds[2], bounds[3]), tag, by_lane);
    greatest = *std::max_element(by_lane, by_lane + lanes);
  }
  for (; at < count; ++at) least = std::min(least, numbers[at]), greatest = std::max(greatest, numbers[at]);
  return {least, greatest};
}

template <class T>
void add_scaled(const T* numbers, std::size_t count, Group first, Group stride, Group* places) {
#pragma omp simd
  for (std::size_t i = 0; i < count; ++i) places[i] += (static_cast<Group>(numbers[i]) - first) * stride;
}
// NOLINTEND(bugprone-signed-char-misuse)

template <class T>
bool find_run_ends(const T* numbers, std::size_t count, std::size_t least_length,
                   std::vector<std::uint32_t>& ends) {
  constexpr std::size_t first_runs = 32;  // These may be short.
  const hn::ScalableTag<T> tag;
  const std::size_t lanes = hn::Lanes(tag);
  ends.clear();
  for (std::size_t at = 0; at < count;) {
    const T number = numbers[at++];
    const auto same = hn::Set(tag, number);
    const auto differences = [&](std::size_t vector) HWY_ATTR {
      return hn::Xor(hn::LoadU(tag, numbers + at + vector * lanes), same);
    };
    for (; at + 4 * lanes <= count; at += 4 * lanes) {
      const auto any = hn::Or(hn::Or(differences(0), differences(1)), hn::Or(differences(2), differences(3)));
      if (!hn::AllTrue(tag, hn::Eq(any, hn::Zero(tag)))) break;
    }
    for (; at + lanes <= count; at += lanes) {
      const std::intptr_t other = hn::FindFirstTrue(tag, hn::Ne(hn::LoadU(tag, numbers + at), same));
      if (other < 0) continue;
      at += other;
      break;
    }
    while (at < count && numbers[at] == number) ++at;
    ends.push_back(static_cast<std::uint32_t>(at));
    if (ends.size() > first_runs + at / least_length) return false;
  }
  return ends.size() * least_length <= count || ends.size() == 1;
}

}  // namespace fanin::table::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fanin::table {

std::pair<std::int64_t, std::int64_t> integer_bounds(const io::Column& column, std::size_t entries) {
  return io::with_integers(
      column, [&]<class T>(const T* numbers) { return FANIN_KERNEL(integer_bounds<T>)(numbers, entries); });
}

void add_scaled(const io::Column& column, std::int64_t first, Group stride, std::span<Group> places) {
  io::with_integers(column, [&]<class T>(const T* numbers) {
    FANIN_KERNEL(add_scaled<T>)(numbers, places.size(), static_cast<Group>(first), stride, places.data());
  });
}

void add_looked_up(const std::uint32_t* codes, const Group* offsets, std::span<Group> places) {
#pragma GCC unroll 8
  for (std::size_t i = 0; i < places.size(); ++i) places[i] += offsets[codes[i]];
}

bool find_run_ends(const io::Column& column, std::size_t entries, std::size_t least_length,
                   std::vector<std::uint32_t>& ends) {
  return io::with_integers(column, [&]<class T>(const T* numbers) {
    using Bits = std::make_unsigned_t<T>;
    return FANIN_KERNEL(find_run_ends<Bits>)(reinterpret_cast<const Bits*>(numbers), entries, least_length,
                                             ends);
  });
}

}  // namespace fanin::table
#endif
