#include "io/text/lammps_index.hpp"

#include <algorithm>

#include "fanin/detail/codec/codec.hpp"
#include "io/text/lammps_step.hpp"
#include "io/text/scan.hpp"

namespace fanin::io::text {
namespace {

struct ScannedSlice {
  Slice slice;
  DumpIndex::Lookback found;

  template <class Archive>
  void serialize(Archive& archive, unsigned /*version*/) {
    archive& slice.file& slice.begin& slice.end& found;
  }
};

/// What lies between two offsets.
DumpIndex::Lookback scan_forward(Window& window, std::uint64_t begin, std::uint64_t end) {
  window.seek(begin - std::min<std::uint64_t>(begin, 1));
  char before = 0;
  if (begin != 0 && !window.peek(1).empty()) {
    before = window.bytes().front();
    window.consume(1);
  }
  DumpIndex::Lookback found;
  constexpr std::size_t overhang = item_mark.size() - 1;
  while (window.offset() < end && !window.peek(item_mark.size()).empty()) {
    const std::string_view bytes = window.bytes();
    std::string_view text =
        bytes.substr(0, std::min(end - window.offset(), bytes.size() - (window.at_end() ? 0 : overhang)));
    if (const std::size_t item = find_last_item(bytes.substr(0, text.size() + overhang)); item != text.npos) {
      found = {window.offset() + item, 0};
      window.consume(item);
      text.remove_prefix(item);
    }
    found.line_ends += count_line_ends(text, before);
    before = text.back();
    window.consume(text.size());
  }
  return found;
}

}  // namespace

DumpIndex::DumpIndex(TextFiles& inputs, const Splits& splits) : inputs_(inputs) {
  auto& comm = inputs.runtime.comm;
  const std::vector<int> own = splits.placement().owned_by(comm.rank());
  std::vector<ScannedSlice> scanned;
  for (auto partition = own.rbegin(); partition != own.rend(); ++partition) {
    const std::vector<Slice> slices = splits.slices(*partition);
    if (slices.empty() || slices.back().end == Slice::file_end) continue;
    const Slice& last = slices.back();
    int next = *partition + 1;
    while (splits.slices(next).empty()) ++next;
    const bool goes_on = !scanned.empty() && !scanned.back().found.item &&
                         scanned.back().slice.file == last.file && scanned.back().slice.begin == last.end;
    if (goes_on || !std::ranges::binary_search(own, next)) scanned.push_back({last, scan(last)});
  }

  const detail::ByteBuffer sent = detail::to_bytes(scanned);
  scanned.clear();
  for (const detail::ByteBuffer& bytes : comm.all_gather(sent.view()))
    std::ranges::move(detail::from_bytes<std::vector<ScannedSlice>>(bytes.view()),
                      std::back_inserter(scanned));
  std::ranges::sort(scanned, {}, [](const auto& one) { return FileCut(one.slice.file, one.slice.begin); });
  for (const auto& [slice, found] : scanned) add(slice, found);
}

DumpIndex::Lookback DumpIndex::before(const FileCut& cut) {
  Slice unknown{cut.first, 0, cut.second};
  if (const auto later = known_.upper_bound(cut); later != known_.begin()) {
    const auto& [place, found] = *std::prev(later);
    if (place == cut) return found;
    if (place.first == cut.first) unknown.begin = place.second;
  }
  return add(unknown, scan(unknown));
}

DumpIndex::Lookback DumpIndex::scan(const Slice& slice) const {
  const std::unique_ptr<Window> window = inputs_.open(slice.file);
  Lookback found;
  // Spans are taken from the back, but each is read forwards, as file systems prefer.
  constexpr std::uint64_t longest_span = 8 << 20;
  std::uint64_t span = Window::default_read_bytes / 2;
  for (std::uint64_t end = slice.end; end > slice.begin && !found.item;
       span = std::min(2 * span, longest_span)) {
    const std::uint64_t begin = end - std::min(span, end - slice.begin);
    const Lookback earlier = scan_forward(*window, begin, std::exchange(end, begin));
    found = {earlier.item, earlier.line_ends + found.line_ends};
  }
  return found;
}

const DumpIndex::Lookback& DumpIndex::add(const Slice& slice, Lookback found) {
  if (!found.item && slice.begin != 0) {
    const Lookback& earlier = known_.at({slice.file, slice.begin});
    found = {earlier.item, earlier.line_ends + found.line_ends};
  }
  return known_[{slice.file, slice.end}] = found;
}

void seek_step(Window& window, std::uint64_t item) {
  constexpr std::uint64_t longest_header = 4 << 10;  // Without the names of the columns.
  const std::uint64_t start = item - std::min(item, longest_header);
  window.seek(start);
  std::string_view above = window.peek(item - start);
  for (std::size_t earlier = 0;
       (earlier = find_last_item(above)) != above.npos && starts_with_header_item(above.substr(earlier));)
    above = above.substr(0, earlier);
  window.consume(above.size());
}

}  // namespace fanin::io::text
