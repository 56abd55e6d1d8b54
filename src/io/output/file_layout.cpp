#include "io/output/file_layout.hpp"

#include <algorithm>

namespace fanin::io {

void FileLayout::write(std::uint64_t offset, std::string_view bytes) {
  const std::uint64_t end = offset + bytes.size();
  auto next = pieces.upper_bound(offset);
  const bool extends =
      next != pieces.begin() && std::prev(next)->first + std::prev(next)->second.size() >= offset;
  auto& [start, piece] = extends ? *std::prev(next) : *pieces.emplace_hint(next, offset, "");
  for (; next != pieces.end() && next->first <= end; next = pieces.erase(next)) {
    piece.resize(next->first - start);
    piece += next->second;
  }
  piece.resize(std::max<std::size_t>(piece.size(), end - start));
  bytes.copy(piece.data() + (offset - start), bytes.size());
}

void FileLayout::read(std::uint64_t offset, std::span<char> into) const {
  std::ranges::fill(into, '\0');
  auto at = pieces.upper_bound(offset);
  if (at != pieces.begin()) --at;
  for (; at != pieces.end() && at->first < offset + into.size(); ++at) {
    const auto& [start, piece] = *at;
    const std::uint64_t first = std::max(start, offset);
    if (first < start + piece.size())
      piece.copy(into.data() + (first - offset), offset + into.size() - first, first - start);
  }
}

}  // namespace fanin::io
