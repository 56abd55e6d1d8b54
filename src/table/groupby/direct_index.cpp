#include "table/groupby/direct_index.hpp"

#include "io/encoding/entries.hpp"

namespace fanin::table {

std::size_t DirectIndex::bytes() const {
  std::size_t total = groups_.size() * sizeof(Group);
  for (const Coder& coder : coders_) total += std::visit([](const auto& own) { return own.bytes(); }, coder);
  return total;
}

void DirectIndex::clear() {
  coders_.clear();
  groups_ = decltype(groups_)();
}

bool DirectIndex::match_coders(std::span<const io::Column> keys) {
  for (std::size_t i = 0; i < keys.size(); ++i) {
    const bool words = keys[i].all(io::Kind::text) || keys[i].all(io::Kind::real);
    if (!words && !io::holds_only(io::Kind::integer, keys[i])) return false;
    if (i == coders_.size()) coders_.push_back(words ? Coder(WordCodes()) : Coder(IntegerCodes()));
    if (std::holds_alternative<WordCodes>(coders_[i]) != words) return false;
  }
  return true;
}

bool DirectIndex::locate(std::span<const io::Column> keys, std::size_t most_bytes, std::span<Code> places) {
  if (given_up_ || keys.empty() || places.empty() || !match_coders(keys)) return false;
  int bits = 0;
  std::size_t coder_bytes = 0;
  std::array<Code, detail::batch_rows> later_codes;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    const int shift = bits;
    const auto code = [&](auto& coder) {
      const bool suits = coder.code(keys[i], {i == 0 ? places.data() : later_codes.data(), places.size()});
      bits += coder.bits();
      coder_bytes += coder.bytes();
      return suits;
    };
    if (!std::visit(code, coders_[i]) || bits > most_code_bits ||
        coder_bytes + (sizeof(Group) << bits) > most_bytes) {
      given_up_ = true;
      clear();
      return false;
    }
    if (i == 0) continue;
#pragma omp simd
    for (std::size_t row = 0; row < places.size(); ++row) places[row] |= later_codes[row] << shift;
  }
  if (groups_.size() != std::size_t{1} << bits) groups_.assign(std::size_t{1} << bits, 0);
  return true;
}

}  // namespace fanin::table
