#include "fanin/io/words.hpp"

#include <algorithm>
#include <cstdint>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "io/words.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace fanin::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// One bit for each of 64 bytes that is not white space.
HWY_INLINE std::uint64_t word_bytes(const char* bytes) {
  const hn::CappedTag<std::int8_t, 64> tag;
  std::uint64_t blanks = 0;
  for (std::size_t at = 0; at < 64; at += hn::Lanes(tag)) {
    const auto block = hn::LoadU(tag, reinterpret_cast<const std::int8_t*>(bytes + at));
    const auto control =
        hn::And(hn::Gt(block, hn::Set(tag, '\t' - 1)), hn::Lt(block, hn::Set(tag, '\r' + 1)));
    std::uint64_t bits = 0;
    hn::StoreMaskBits(tag, hn::Or(control, hn::Eq(block, hn::Set(tag, ' '))),
                      reinterpret_cast<std::uint8_t*>(&bits));
    blanks |= bits << at;
  }
  return ~blanks;
}

std::size_t find_word_edges(std::string_view text, std::size_t from, std::size_t* edges, std::size_t room) {
  constexpr std::size_t usual_edges = 24;
  std::size_t count = 0;
  std::uint64_t in_word = 0;
  // The last block is filled up with blanks, so that every word ends.
  for (std::size_t at = from; at <= text.size() && count + 64 + usual_edges <= room; at += 64) {
    std::uint64_t word = 0;
    if (text.size() - at >= 64) {
      word = word_bytes(text.data() + at);
    } else {
      std::array<char, 64> last;
      last.fill(' ');
      text.copy(last.data(), last.size(), at);
      word = word_bytes(last.data());
    }
    std::uint64_t changes = word ^ (word << 1 | in_word);
    in_word = word >> 63;
    const std::size_t end = count + hwy::PopCount(changes);
    do {  // Writing too many costs less than a branch for each.
#pragma GCC unroll 24
      for (std::size_t i = 0; i < usual_edges; ++i, changes &= changes - 1) {
        edges[count + i] = at + hwy::Num0BitsBelowLS1Bit_Nonzero64(changes | std::uint64_t{1} << 63);
      }
      count += usual_edges;
    } while (count < end);
    count = end;
  }
  return count / 2 * 2;  // A word that has not ended is found again next time.
}

}  // namespace fanin::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fanin {

HWY_EXPORT(find_word_edges);

std::size_t Words::find_edges(std::size_t from) const {
  return HWY_DYNAMIC_DISPATCH(find_word_edges)(text_, from, edges_.data(), edges_.size());
}

}  // namespace fanin
#endif
