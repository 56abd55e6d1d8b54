#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "io/text/rows.hpp"
#include "io/text/table_inputs.hpp"

namespace fanin::io::text {

/// Reads some columns from any slices of a table's files: it finds each file's header and each slice's first
/// record. Local.
class SliceReader {
 public:
  /// Throws if the first file lacks a column. `hints` are names that a header may hold.
  SliceReader(std::shared_ptr<TableInputs> inputs, std::vector<ColumnRequest> requests,
              std::vector<std::string> hints);

  const Layout& first_layout() const { return first_binding_->layout; }
  /// Without `set_aside`, a malformed row is an error. A slice that follows the one before is read fastest.
  void read(const Slice& slice, VisitBatch visit, const SetAside& set_aside);

  /// A record's position is that of the cut before it, plus the bytes of text between the two.
  struct Extent {
    std::uint64_t start = 0;  ///< Of the first record.
    std::uint64_t end = 0;    ///< The start of the first record after the slice.
    std::uint64_t lines = 0;  ///< Between them, or for a file's first slice, before `end`.
  };
  /// Follows a slice's records, well formed or not, from `start`; or if that is 0, from the slice's first
  /// line.
  Extent measure(const Slice& slice, std::uint64_t start);

 private:
  /// A reader, where it stopped.
  struct Paused {
    std::unique_ptr<RowReader> reader;
    std::optional<Slice> slice;
    std::uint64_t unseen_bytes =
        0;  ///< The start of the file, whose quotes the reader took to be well formed.
  };

  std::shared_ptr<const Binding> bind(const Sample& sample) const;
  OpenFile open(std::size_t file) const;
  void pass_rows_under_header(Window& window, const Layout& layout) const;
  bool start(Paused& paused, const Slice& slice);
  void check_rows(const Slice& slice);

  std::shared_ptr<TableInputs> inputs_;
  std::vector<ColumnRequest> requests_;
  std::vector<std::string> hints_;
  std::shared_ptr<const Binding> first_binding_;  ///< It serves every file that starts with the same bytes.
  Paused paused_;
};

}  // namespace fanin::io::text
