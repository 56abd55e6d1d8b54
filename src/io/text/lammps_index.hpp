#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "io/text/table_inputs.hpp"

namespace fanin::io::text {

/// Finds the step in which a dump is cut, by looking back from the cut as far as the last item.
class DumpIndex {
 public:
  /// What lies before a cut.
  struct Lookback {
    std::optional<std::uint64_t> item;  ///< The offset of the last item that starts before it.
    std::uint64_t line_ends = 0;        ///< From there to the cut.

    template <class Archive>
    void serialize(Archive& archive, unsigned /*version*/) {
      std::uint64_t offset = item.value_or(UINT64_MAX);
      archive& offset& line_ends;
      if (offset != UINT64_MAX) item = offset;
    }
  };

  /// Each rank looks back from the end of its own partitions, and no further than their start. So a step that
  /// spans many ranks costs each only its own share. Collective.
  DumpIndex(TextFiles& inputs, const Splits& splits);

  /// Local.
  Lookback before(const FileCut& cut);

 private:
  /// Looks from `slice.end` back to `slice.begin`, or to an item.
  Lookback scan(const Slice& slice) const;
  /// Unless `found` has an item, what lies before `slice.begin` must be known.
  const Lookback& add(const Slice& slice, Lookback found);

  TextFiles& inputs_;
  std::map<FileCut, Lookback> known_;
};

/// Moves a window to the start of the header that has an item at the offset `item`.
void seek_step(Window& window, std::uint64_t item);

}  // namespace fanin::io::text
