#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "fanin/detail/io/source.hpp"
#include "io/inputs.hpp"

namespace fanin::io {

/// What the planner needs to know of a file.
struct FileExtent {
  std::uint64_t weight = 0;  ///< About how many bytes are read from it.
  /// If set, the file is cut only between that many pieces of about equal weight, such as chunks, and is
  /// passed over if it has none. Otherwise it is cut at any byte of its weight.
  std::optional<std::uint64_t> tiles;
};

/// A range of one file's tiles or bytes.
struct Slice {
  /// The `end` of a slice that has all the remaining bytes of a file without tiles.
  static constexpr std::uint64_t file_end = UINT64_MAX / 2;

  std::size_t file = 0;
  std::uint64_t begin = 0;
  std::uint64_t end = file_end;
};

/// How many partitions a plan has: the `wanted` number, or else `split_count` or `partition_count`.
struct PartitionCount {
  std::optional<int> wanted;
  bool by_ranks = false;

  static PartitionCount of(const ReadOptions& options, const ScanHints& allowed) {
    return {options.partitions, options.split_by_ranks || allowed.split_by_ranks};
  }
};

/// Files of any format, cut into partitions of about equal weight. None spans files that different hosts
/// have. Checkpoints record partitions by number, so the cuts of a given input must never change,
/// unless they follow the ranks.
class SplitPlan {
 public:
  /// How the partitions are shared among the sets of hosts that have files.
  enum class Sharing { by_weight, one_each_and_the_rest_by_weight };
  struct Cut {
    std::size_t file;
    std::uint64_t offset;
    auto operator<=>(const Cut&) const = default;
  };
  /// Gets the cuts inside files, in strictly rising order, and gives the offset that each is to have. That is
  /// 0 in a file that must stay whole, and `Slice::file_end` for the file's end.
  using MoveCuts = detail::FunctionRef<std::vector<std::uint64_t>(std::span<const Cut>)>;

  /// `files` must outlive it. Where it chooses the count, it leaves out empty partitions.
  SplitPlan(const detail::Runtime& runtime, std::span<const InputFile> files, std::vector<FileExtent> extents,
            PartitionCount partitions, Sharing sharing, std::optional<MoveCuts> move_cuts = {});

  const detail::Placement& placement() const { return placement_; }
  std::vector<Slice> slices(int partition) const;
  PartitionLoad load(int partition) const;
  // As in `Source`.
  std::uint64_t weight(int partition) const { return weights_[partition]; }
  std::vector<std::string> hosts(int partition) const { return host_names(*hosts_, load(partition)); }
  bool is_readable_on(int partition, int host) const;
  bool has_whole_files(int partition) const {
    return cuts_[partition].offset == 0 && cuts_[partition + 1].offset == 0;
  }
  /// Whether this rank owns the partition, and no later one. A reader need not stay open after it.
  bool is_last_own(int partition) const { return partition == last_own_; }

 private:
  /// Adjacent files that the same hosts have.
  struct HostRun {
    std::size_t first_file;
    std::size_t end_file;
    std::uint64_t weight;
  };

  std::vector<HostRun> host_runs() const;
  void cut_evenly(const HostRun& run, std::uint64_t partitions, bool pack);
  void move_inner_cuts(MoveCuts move_cuts);
  void move_to_file_edge(Cut& cut) const;
  void drop_empty_partitions();
  void each_slice(int partition, detail::FunctionRef<void(const Slice&)> visit) const;

  const detail::Hosts* hosts_;
  std::span<const InputFile> files_;
  std::vector<FileExtent> extents_;
  std::vector<Cut> cuts_;  ///< Each partition's start, and then the end.
  std::vector<std::uint64_t> weights_;
  detail::Placement placement_;
  int last_own_ = -1;
};

/// The part of a source that its plan answers for. `Base` is `Source`, or derives from it.
template <class Base>
class PlannedSource : public Base {
 public:
  const detail::Placement& placement() const final { return plan().placement(); }
  std::vector<std::string> hosts(int partition) const final { return plan().hosts(partition); }
  std::uint64_t weight(int partition) const final { return plan().weight(partition); }
  bool is_readable_on(int partition, int host) const final { return plan().is_readable_on(partition, host); }
  bool has_whole_files(int partition) const final { return plan().has_whole_files(partition); }

 private:
  virtual const SplitPlan& plan() const = 0;
};

/// The extents of files that have been planned one by one.
template <class FilePlan>
std::vector<FileExtent> extents_of(const std::vector<FilePlan>& plans) {
  std::vector<FileExtent> extents;
  extents.reserve(plans.size());
  for (const FilePlan& plan : plans) extents.push_back(plan.extent());
  return extents;
}

}  // namespace fanin::io
