#include "io/split_plan.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "fanin/detail/base/partitions.hpp"
#include "io/locality.hpp"

namespace fanin::io {

SplitPlan::SplitPlan(const detail::Runtime& runtime, std::span<const InputFile> files,
                     std::vector<FileExtent> extents, PartitionCount partitions, Sharing sharing,
                     std::optional<MoveCuts> move_cuts)
    : hosts_(&runtime.hosts), files_(files), extents_(std::move(extents)) {
  const std::optional<int> wanted = partitions.wanted;
  const std::vector<HostRun> runs = host_runs();
  std::uint64_t total = 0;
  for (const HostRun& run : runs) total += run.weight;
  const std::uint64_t count = partitions.by_ranks && !wanted ? split_count(total, runtime.comm.size())
                                                             : partition_count(wanted, total);

  const std::uint64_t reserved = sharing == Sharing::by_weight ? 0 : runs.size();
  if (wanted && count < reserved) {
    throw detail::usage_error(
        fmt::format("the files are on {0} sets of hosts, and need at least {0} partitions", runs.size()));
  }
  const std::uint64_t shared = count - std::min(count, reserved);
  std::uint64_t weight_so_far = 0;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    if (reserved == 0 && runs[i].weight == 0) continue;
    weight_so_far += runs[i].weight;
    const std::uint64_t due =
        std::min(i + 1, reserved) + (total == 0 ? shared : detail::slice_start(shared, weight_so_far, total));
    cut_evenly(runs[i], std::max(due, cuts_.size() + 1) - cuts_.size(), !wanted);
  }
  if (cuts_.empty()) cuts_.resize(count);
  cuts_.push_back({files_.size(), 0});
  if (move_cuts) move_inner_cuts(*move_cuts);
  if (!wanted) drop_empty_partitions();

  std::vector<PartitionLoad> loads(cuts_.size() - 1);
  for (int partition = 0; partition < std::ssize(loads); ++partition) loads[partition] = load(partition);
  placement_ = place_partitions(runtime.hosts, loads);
  weights_.reserve(loads.size());
  for (int partition = 0; partition < std::ssize(loads); ++partition) {
    weights_.push_back(loads[partition].weight);
    if (placement_.owner(partition) == runtime.comm.rank()) last_own_ = partition;
  }
}

bool SplitPlan::is_readable_on(int partition, int host) const {
  const PartitionLoad needs = load(partition);
  return !needs.stream && (needs.hosts.empty() || std::ranges::binary_search(needs.hosts, host));
}

std::vector<SplitPlan::HostRun> SplitPlan::host_runs() const {
  std::vector<HostRun> runs;
  for (std::size_t file = 0; file < files_.size(); ++file) {
    if (file == 0 || files_[file].hosts != files_[file - 1].hosts) runs.push_back({file, file, 0});
    runs.back().end_file = file + 1;
    runs.back().weight += extents_[file].weight;
  }
  return runs;
}

/// With `pack`, a file without tiles is not cut if it is smaller than a partition.
void SplitPlan::cut_evenly(const HostRun& run, std::uint64_t partitions, bool pack) {
  cuts_.push_back({run.first_file, 0});
  std::size_t file = run.first_file;
  std::uint64_t file_start = 0;
  for (std::uint64_t partition = 1; partition < partitions; ++partition) {
    const std::uint64_t position = detail::slice_start(run.weight, partition, partitions);
    while (file < run.end_file && file_start + extents_[file].weight <= position)
      file_start += extents_[file++].weight;
    Cut& cut = cuts_.emplace_back(Cut{file, position - file_start});
    if (cut.offset == 0) continue;
    if (const FileExtent& extent = extents_[file]; extent.tiles) {
      cut.offset = detail::slice_start(*extent.tiles, cut.offset, extent.weight);
    } else if (pack && extent.weight < run.weight / partitions) {
      move_to_file_edge(cut);
    }
  }
}

void SplitPlan::move_to_file_edge(Cut& cut) const {
  const FileExtent& extent = extents_[cut.file];
  cut = {cut.offset * 2 > extent.tiles.value_or(extent.weight) ? cut.file + 1 : cut.file, 0};
}

void SplitPlan::move_inner_cuts(MoveCuts move_cuts) {
  std::vector<Cut> inner;
  inner.reserve(cuts_.size());
  for (const Cut& cut : cuts_) {
    if (cut.offset != 0 && (inner.empty() || inner.back() != cut)) inner.push_back(cut);
  }
  if (inner.empty()) return;
  const std::vector<std::uint64_t> offsets = move_cuts(inner);
  std::size_t index = 0;
  for (Cut& cut : cuts_) {
    if (cut.offset == 0) continue;
    if (inner[index] != cut) ++index;
    const std::uint64_t offset = offsets[index];
    if (offset == 0) {
      move_to_file_edge(cut);
    } else {
      cut = offset == Slice::file_end ? Cut{cut.file + 1, 0} : Cut{cut.file, offset};
    }
  }
}

void SplitPlan::drop_empty_partitions() {
  std::vector<Cut> kept;
  kept.reserve(cuts_.size());
  for (int partition = 0; partition + 1 < std::ssize(cuts_); ++partition) {
    bool has_slices = false;
    each_slice(partition, [&](const Slice& /*slice*/) { has_slices = true; });
    if (has_slices) kept.push_back(cuts_[partition]);
  }
  if (kept.empty()) kept.push_back(cuts_.front());
  kept.push_back(cuts_.back());
  cuts_ = std::move(kept);
}

void SplitPlan::each_slice(int partition, detail::FunctionRef<void(const Slice&)> visit) const {
  const Cut end = cuts_[partition + 1];
  for (Cut at = cuts_[partition]; at < end; at = {at.file + 1, 0}) {
    const std::uint64_t last =
        at.file == end.file ? end.offset : extents_[at.file].tiles.value_or(Slice::file_end);
    if (at.offset < last) visit({at.file, at.offset, last});
  }
}

std::vector<Slice> SplitPlan::slices(int partition) const {
  std::vector<Slice> slices;
  each_slice(partition, [&](const Slice& slice) { slices.push_back(slice); });
  return slices;
}

PartitionLoad SplitPlan::load(int partition) const {
  PartitionLoad load;
  std::uint64_t heaviest = 0;
  each_slice(partition, [&](const Slice& slice) {
    const auto& [weight, tiles] = extents_[slice.file];
    const std::uint64_t share = tiles ? detail::slice_start(weight, slice.end - slice.begin, *tiles)
                                      : std::min(slice.end, weight) - slice.begin;
    load.weight += share;
    if (const InputFile& file = files_[slice.file]; file.remote && share > heaviest) {
      heaviest = share;
      const std::uint64_t units = tiles.value_or(weight);
      const std::uint64_t middle =
          detail::slice_start(file.size, slice.begin + std::min(slice.end, units), 2 * units);
      load.stored_on = hosts_storing(file, middle);
    }
    load.hosts = files_[slice.file].hosts;
    load.stream = load.stream || files_[slice.file].stream;
  });
  return load;
}

}  // namespace fanin::io
