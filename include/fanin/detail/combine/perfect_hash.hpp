#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace fanin::detail {

/// Maps a fixed set of hashes to their positions with two loads and no branch ("hash and displace"). A hash
/// picks a bucket, and the bucket's displacement moves its hashes to slots that no other hash has.
///
/// The answer is only a guess, which the caller must check: an unknown hash gets the position of some known
/// one, and so do the rare known hashes that no displacement can tell apart.
class PerfectHash {
 public:
  static constexpr std::size_t most_hashes = 1 << 15;

  /// It does not own its arrays, so a loop can keep a copy of it in registers.
  struct View {
    const std::uint16_t* displacements;
    const std::uint16_t* positions;
    std::uint32_t bucket_mask;
    std::uint32_t slot_mask;

    std::uint32_t bucket(std::uint64_t hash) const {
      return static_cast<std::uint32_t>(hash) >> 16 & bucket_mask;
    }
    std::uint32_t slot(std::uint64_t hash, std::uint32_t displacement) const {
      return (static_cast<std::uint32_t>(hash) ^ displacement) & slot_mask;
    }
    std::uint32_t operator()(std::uint64_t hash) const {
      return positions[slot(hash, displacements[bucket(hash)])];
    }
  };

  /// Takes from 1 to `most_hashes` hashes. It stays empty if it cannot tell nearly all of them apart.
  void build(std::span<const std::uint64_t> hashes);
  bool empty() const { return positions_.empty(); }
  void clear() { positions_.clear(); }
  View view() const {
    return {displacements_.data(), positions_.data(), static_cast<std::uint32_t>(displacements_.size() - 1),
            static_cast<std::uint32_t>(positions_.size() - 1)};
  }

 private:
  std::vector<std::uint16_t> displacements_;
  std::vector<std::uint16_t> positions_;
};

}  // namespace fanin::detail
