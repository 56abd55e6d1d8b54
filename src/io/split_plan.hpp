#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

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

/// Files of any format, cut into partitions of about equal weight. None spans files that different hosts
/// have. Checkpoints record partitions by number, so the cuts of a given input must never change.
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

  /// `files` must outlive it. Without `wanted`, it chooses the count, and leaves out empty partitions.
  SplitPlan(const detail::Runtime& runtime, std::span<const InputFile> files, std::vector<FileExtent> extents,
            std::optional<int> wanted, Sharing sharing, std::optional<MoveCuts> move_cuts = {});

  const detail::Placement& placement() const { return placement_; }
  std::vector<Slice> slices(int partition) const;
  PartitionLoad load(int partition) const;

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

  std::span<const InputFile> files_;
  std::vector<FileExtent> extents_;
  std::vector<Cut> cuts_;  ///< Each partition's start, and then the end.
  detail::Placement placement_;
};

}  // namespace fanin::io
