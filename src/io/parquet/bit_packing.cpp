#include "io/parquet/bit_packing.hpp"

#include <algorithm>
#include <array>

#include "base/vectors.hpp"
#include "fanin/detail/base/bytes.hpp"

#define HWY_DISABLED_TARGETS FANIN_ALL_BUT_AVX2
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "io/parquet/bit_packing.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace fanin::io::parquet::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

#if HWY_TARGET == HWY_AVX2
/// Up to this width, a number fits in four bytes at any bit offset.
constexpr unsigned widest_in_lane = 25;

/// For each number of a group: which four bytes to take from the 16 that its half of the group loads, and its
/// shift.
struct LanePlaces {
  std::array<std::uint32_t, packed_group> bytes;
  std::array<std::uint32_t, packed_group> shifts;
};

constexpr auto lane_places = [] {
  std::array<LanePlaces, widest_in_lane + 1> places{};
  for (unsigned width = 0; width <= widest_in_lane; ++width) {
    for (unsigned i = 0; i < packed_group; ++i) {
      const unsigned first_byte = i * width / 8 - (i < packed_group / 2 ? 0 : width / 2);
      places[width].bytes[i] = 0x03020100 + 0x01010101 * first_byte;
      places[width].shifts[i] = i * width % 8;
    }
  }
  return places;
}();

void unpack_in_lanes(const char* packed, unsigned width, std::size_t groups, std::uint32_t* into) {
  constexpr hn::FixedTag<std::uint32_t, packed_group> lanes;
  constexpr hn::FixedTag<std::uint8_t, 32> bytes;
  constexpr hn::FixedTag<std::uint8_t, 16> half;
  const auto picks = hn::BitCast(bytes, hn::LoadU(lanes, lane_places[width].bytes.data()));
  const auto shifts = hn::LoadU(lanes, lane_places[width].shifts.data());
  const auto mask = hn::Set(lanes, (1U << width) - 1);
  const auto* at = reinterpret_cast<const std::uint8_t*>(packed);
#pragma GCC unroll 4
  for (std::size_t group = 0; group < groups; ++group) {
    const auto halves = hn::Combine(bytes, hn::LoadU(half, at + width / 2), hn::LoadU(half, at));
    const auto words = hn::BitCast(lanes, hn::TableLookupBytes(halves, picks));
    hn::StoreU(hn::And(words >> shifts, mask), lanes, into + group * packed_group);
    at += width;
  }
}
#endif

void unpack(const char* packed, unsigned width, std::size_t groups, std::uint32_t* into) {
#if HWY_TARGET == HWY_AVX2
  if (width <= widest_in_lane) return unpack_in_lanes(packed, width, groups, into);
#endif
  const std::uint64_t mask = (std::uint64_t{1} << width) - 1;
  for (std::size_t i = 0; i < groups * packed_group; ++i)
    into[i] = detail::load<std::uint64_t>(packed + i * width / 8) >> (i * width % 8) & mask;
}

std::uint32_t greatest(const std::uint32_t* numbers, std::size_t count) {
  constexpr hn::CappedTag<std::uint32_t, packed_group> lanes;
  constexpr std::size_t step = hn::MaxLanes(lanes);
  auto best = hn::Zero(lanes);
  std::size_t i = 0;
  for (; i + 2 * step <= count; i += 2 * step)
    best = hn::Max(best, hn::Max(hn::LoadU(lanes, numbers + i), hn::LoadU(lanes, numbers + i + step)));
  std::uint32_t result = hn::GetLane(hn::MaxOfLanes(lanes, best));
  for (; i < count; ++i) result = std::max(result, numbers[i]);
  return result;
}

}  // namespace
}  // namespace fanin::io::parquet::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fanin::io::parquet {

void unpack_bits(const char* packed, unsigned width, std::size_t groups, std::uint32_t* into) {
  FANIN_KERNEL(unpack)(packed, width, groups, into);
}

std::uint32_t greatest_of(const std::uint32_t* numbers, std::size_t count) {
  return FANIN_KERNEL(greatest)(numbers, count);
}

}  // namespace fanin::io::parquet
#endif
