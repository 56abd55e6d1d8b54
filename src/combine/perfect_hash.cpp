#include "fanin/detail/combine/perfect_hash.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace fanin::detail {

void PerfectHash::build(std::span<const std::uint64_t> hashes) {
  // In fewer slots, two hashes of one bucket would too often want the same.
  constexpr std::size_t least_slots = 4096;
  constexpr std::uint32_t most_tries = 1024;
  constexpr std::uint16_t none = UINT16_MAX;
  positions_.assign(std::max(std::bit_ceil(2 * hashes.size()), least_slots), none);
  displacements_.assign(positions_.size() / 4, 0);
  const View table = view();

  // A linked list of each bucket's hashes.
  std::vector<std::uint16_t> first(displacements_.size(), none);
  std::vector<std::uint16_t> next(hashes.size());
  for (std::size_t i = 0; i < hashes.size(); ++i)
    next[i] = std::exchange(first[table.bucket(hashes[i])], static_cast<std::uint16_t>(i));

  for (std::size_t bucket = 0; bucket < first.size(); ++bucket) {
    const auto fits = [&](std::uint32_t displacement) {
      std::uint16_t i = first[bucket];
      while (i != none && positions_[table.slot(hashes[i], displacement)] == none) i = next[i];
      return i == none;
    };
    std::uint16_t& displacement = displacements_[bucket];
    while (displacement < most_tries && !fits(displacement)) ++displacement;
    for (std::uint16_t i = first[bucket]; i != none; i = next[i])
      positions_[table.slot(hashes[i], displacement)] = i;
  }
  const std::size_t placed = positions_.size() - std::ranges::count(positions_, none);
  if (hashes.size() - placed > hashes.size() / 64) return clear();
  std::ranges::replace(positions_, none, std::uint16_t{0});
}

}  // namespace fanin::detail
