#pragma once

#include <algorithm>
#include <forward_list>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "fanin/detail/io/source.hpp"
#include "io/row_filter.hpp"
#include "io/split_plan.hpp"
#include "io/text/window.hpp"

namespace fanin::io::text {

/// A list of text files, and the windows onto them.
class TextFiles {
 public:
  /// Refuses zstd files that the budget cannot hold now, and not when their turn comes.
  TextFiles(detail::Runtime& runtime, std::vector<InputFile> listed);

  /// Refuses to open a stream a second time.
  std::unique_ptr<Window> open(std::size_t file);
  /// As `SplitPlan::MoveCuts`: moves cuts in compressed files to members. Collective.
  const std::vector<std::uint64_t>& move_cuts(std::span<const SplitPlan::Cut> cuts);

  detail::Runtime& runtime;
  const std::vector<InputFile> files;
  bool cuts_compressed = true;  ///< False for a reader that cannot start at a member.

 private:
  std::vector<std::size_t> opened_streams_;
  std::vector<SplitPlan::Cut> last_cuts_;
  std::vector<std::uint64_t> last_moved_cuts_;
  /// By file. The first list has the cuts of all plans so far. Open windows may still refer to the others.
  std::map<std::size_t, std::forward_list<std::vector<std::uint64_t>>> member_cuts_;
};

/// Text files cut into partitions by their bytes. Streams stay whole, and so do compressed files
/// without members to cut at. A slice has the records that start in it.
class Splits : public SplitPlan {
 public:
  /// It leaves out the files whose paths `filter` rules out, if there is one. Collective.
  Splits(std::shared_ptr<TextFiles> inputs, PartitionCount partitions, RowFilter* filter = nullptr);

  TextFiles& inputs() const { return *inputs_; }

 private:
  std::shared_ptr<TextFiles> inputs_;
};

/// Adds what is read of a slice to the metrics.
class SliceMeter {
 public:
  SliceMeter(detail::Runtime& runtime, const Slice& slice)
      : runtime_(runtime),
        counted_(slice.begin),
        end_(slice.end),
        whole_file_(slice.begin == 0 && slice.end == Slice::file_end) {}

  void count(std::uint64_t records, const Window& window) {
    const std::uint64_t reached = std::clamp(window.stored_offset(), counted_, end_);
    runtime_.recorder.stage().input_bytes += reached - std::exchange(counted_, reached);
    runtime_.recorder.stage().input_records += records;
    UncutFile& largest = runtime_.recorder.stage().largest_uncut_file;
    if (whole_file_ && (window.compressed() || window.input().stream) && reached > largest.bytes)
      largest = {window.name(), reached, window.input().stream};
  }

 private:
  detail::Runtime& runtime_;
  std::uint64_t counted_;
  std::uint64_t end_;
  bool whole_file_;
};

/// What `TextSource` and `TableSource` have in common.
template <class Interface>
class SplitSource : public PlannedSource<Interface> {
 public:
  /// `reading` tells this way to read the files from others. Collective.
  SplitSource(std::shared_ptr<TextFiles> inputs, PartitionCount partitions, const std::string& reading,
              RowFilter* filter = nullptr)
      : splits_(std::move(inputs), partitions, filter),
        reading_(reading + " in " + std::to_string(partitions.wanted.value_or(0))) {}

  std::uint64_t fingerprint() const override { return fingerprint_inputs(splits_.inputs().files, reading_); }
  bool repeatable() const override {
    return std::ranges::none_of(splits_.inputs().files, &InputFile::stream);
  }

 protected:
  Splits splits_;

 private:
  const SplitPlan& plan() const final { return splits_; }

  std::string reading_;
};

}  // namespace fanin::io::text
