#include "fanin/words.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>

#include "base/vectors.hpp"

#define HWY_DISABLED_TARGETS (FANIN_UNUSED_TARGETS | HWY_AVX3)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "io/words.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace fanin::HWY_NAMESPACE {

#include "io/bit_positions.inc"

constexpr hn::CappedTag<std::int8_t, 64> tag;

/// One bit for each of 64 bytes that is not white space.
template <class Load>
HWY_INLINE std::uint64_t word_bytes(const char* bytes, Load load) {
  std::uint64_t blanks = 0;
#pragma GCC unroll 4
  for (std::size_t at = 0; at < 64; at += hn::Lanes(tag)) {
    const auto block = load(reinterpret_cast<const std::int8_t*>(bytes + at));
    const auto control =
        hn::And(hn::Gt(block, hn::Set(tag, '\t' - 1)), hn::Lt(block, hn::Set(tag, '\r' + 1)));
    std::uint64_t bits = 0;
    hn::StoreMaskBits(tag, hn::Or(control, hn::Eq(block, hn::Set(tag, ' '))),
                      reinterpret_cast<std::uint8_t*>(&bits));
    blanks |= bits << at;
  }
  return ~blanks;
}

HWY_INLINE std::uint64_t word_bytes(const char* bytes) {
  return word_bytes(bytes, [](const std::int8_t* at) HWY_ATTR { return hn::LoadU(tag, at); });
}

/// The same for fewer than 64 bytes, as if blanks followed.
HWY_INLINE std::uint64_t last_word_bytes(std::string_view last) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  const auto inside = [&](const std::int8_t* at)
                          HWY_ATTR { return hn::MaskedLoad(hn::FirstN(tag, last.size()), tag, at); };
  return word_bytes(last.data(), inside) & ((std::uint64_t{1} << last.size()) - 1);
#else
  std::array<char, 64> filled;
  filled.fill(' ');
  last.copy(filled.data(), filled.size());
  return word_bytes(filled.data());
#endif
}

std::size_t find_word_edges(std::string_view text, std::size_t from, std::size_t* edges, std::size_t room) {
  std::size_t count = 0;
  std::uint64_t in_word = 0;
  // The last block may be empty, so that every word ends.
  for (std::size_t at = from; at <= text.size() && count + 64 + many_positions <= room; at += 64) {
    const std::uint64_t word =
        text.size() - at >= 64 ? word_bytes(text.data() + at) : last_word_bytes(text.substr(at));
    const std::uint64_t changes = word ^ (word << 1 | in_word);
    in_word = word >> 63;
    count = append_positions<many_positions>(edges + count, changes, at) - edges;
  }
  return count / 2 * 2;  // A word that has not ended is found again next time.
}

}  // namespace fanin::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fanin {

std::size_t Words::find_edges(std::size_t from) const {
  return FANIN_KERNEL(find_word_edges)(text_, from, edges_.data(), edges_.size());
}

}  // namespace fanin
#endif
