#include "io/text/record_starts.hpp"

#include <array>

#include "fanin/detail/codec/codec.hpp"

namespace fanin::io::text {

// Each rank guesses that its first slice starts with a record. Where the slice before turns out to end
// elsewhere, it measures again. The first wrong guess is mended in each round, and nearly always all of them.
std::map<FileCut, Window::Mark> find_record_starts(const Splits& splits, SliceReader& reader) {
  detail::Communicator& comm = splits.inputs().runtime.comm;
  using Extents = std::map<FileCut, std::array<std::uint64_t, 3>>;  // By the cut at which a slice ends.
  Extents extents;
  for (bool changed = true; changed;) {
    Extents measured;
    for (const int partition : splits.placement().owned_by(comm.rank())) {
      const std::vector<Slice> slices = splits.slices(partition);
      if (slices.empty() || slices.back().end == Slice::file_end) continue;
      const Slice& slice = slices.back();
      const FileCut cut{slice.file, slice.end};
      const auto before = extents.find({slice.file, slice.begin});
      const std::uint64_t start = before != extents.end() ? before->second[1] : 0;
      if (extents.contains(cut) && extents[cut][0] == start) continue;
      const SliceReader::Extent extent = reader.measure(slice, start);
      measured[cut] = extents[cut] = {extent.start, extent.end, extent.lines};
    }
    changed = comm.any(!measured.empty());
    for (const detail::ByteBuffer& bytes : comm.all_gather(detail::to_bytes(measured).view())) {
      for (const auto& [cut, extent] : detail::from_bytes<Extents>(bytes.view())) extents[cut] = extent;
    }
  }

  std::map<FileCut, Window::Mark> starts;
  for (const auto& [cut, extent] : extents) {
    const bool goes_on = !starts.empty() && starts.rbegin()->first.first == cut.first;
    const std::uint64_t first_line = goes_on ? starts.rbegin()->second.line : 1;
    starts[cut] = {extent[1], first_line + extent[2]};
  }
  return starts;
}

}  // namespace fanin::io::text
