#include "io/text/splits.hpp"

#include <fmt/core.h>

namespace fanin::io::text {
namespace {

/// Adjacent files that the same hosts have.
struct HostRun {
  std::size_t first_file;
  std::size_t end_file;
  std::uint64_t bytes;
};

std::vector<HostRun> host_runs(const std::vector<InputFile>& files) {
  std::vector<HostRun> runs;
  for (std::size_t file = 0; file < files.size(); ++file) {
    if (file == 0 || files[file].hosts != files[file - 1].hosts) runs.push_back({file, file, 0});
    runs.back().end_file = file + 1;
    runs.back().bytes += files[file].size;
  }
  return runs;
}

}  // namespace

TextFiles::TextFiles(detail::Runtime& runtime, std::vector<InputFile> listed)
    : runtime(runtime), files(std::move(listed)) {
  for (std::size_t index = 0; index < files.size(); ++index) {
    const InputFile& file = files[index];
    if (file.stream || !(file.path.ends_with(".zst") || file.path.ends_with(".zstd"))) continue;
    const int reader = file.hosts.empty() ? static_cast<int>(index % runtime.comm.size())
                                          : first_reader(runtime.hosts, file);
    if (reader == runtime.comm.rank())
      check_zstd_window(
          file, [&] { runtime.comm.check(); }, runtime.memory.budget().total);
  }
}

std::unique_ptr<Window> TextFiles::open(std::size_t file) {
  if (files[file].stream) {
    if (std::ranges::count(opened_streams_, file) != 0) {
      throw detail::usage_error(display_name(files[file]) +
                                " can be read only once (save it to a file, or cache the dataset)");
    }
    opened_streams_.push_back(file);
  }
  return std::make_unique<Window>(
      files[file], [this] { runtime.comm.check(); }, Window::default_read_bytes,
      runtime.memory.budget().total);
}

Splits::Splits(std::shared_ptr<TextFiles> inputs, std::optional<int> partitions)
    : inputs_(std::move(inputs)) {
  const std::vector<HostRun> runs = host_runs(inputs_->files);
  std::uint64_t total = 0;
  for (const HostRun& run : runs) total += run.bytes;
  const int spare = partition_count(partitions, total) - static_cast<int>(runs.size());
  if (partitions && spare < 0) {
    throw detail::usage_error(
        fmt::format("the files are on {0} sets of hosts, and need at least {0} partitions", runs.size()));
  }

  // Each run gets one partition, and a share of the others by its size.
  std::uint64_t bytes_so_far = 0;
  std::uint64_t given = 0;
  for (const HostRun& run : runs) {
    bytes_so_far += run.bytes;
    const std::uint64_t shares = std::max(spare, 0);
    const std::uint64_t due = total == 0 ? shares : detail::slice_start(shares, bytes_so_far, total);
    const auto count = static_cast<int>(1 + due - std::exchange(given, due));
    cut_evenly(run.first_file, run.end_file, run.bytes, count, !partitions);
  }
  cuts_.push_back({inputs_->files.size(), 0});
  keep_compressed_files_whole();
  if (!partitions) cuts_.erase(std::unique(cuts_.begin(), cuts_.end()), cuts_.end());

  std::vector<PartitionLoad> loads;
  for (int partition = 0; partition + 1 < std::ssize(cuts_); ++partition) loads.push_back(load(partition));
  placement_ = place_partitions(inputs_->runtime.hosts, loads);
}

/// With `pack`, files smaller than a partition are not cut.
void Splits::cut_evenly(std::size_t first_file, std::size_t end_file, std::uint64_t bytes, int partitions,
                        bool pack) {
  const std::vector<InputFile>& files = inputs_->files;
  cuts_.push_back({first_file, 0});
  std::size_t file = first_file;
  std::uint64_t file_start = 0;
  for (int partition = 1; partition < partitions; ++partition) {
    const std::uint64_t position = detail::slice_start(bytes, partition, partitions);
    while (file < end_file && file_start + files[file].size <= position) file_start += files[file++].size;
    Cut cut{file, position - file_start};
    if (pack && cut.offset != 0 && files[file].size < bytes / partitions) move_to_file_edge(cut);
    cuts_.push_back(cut);
  }
}

void Splits::move_to_file_edge(Cut& cut) const {
  cut = {cut.offset * 2 > inputs_->files[cut.file].size ? cut.file + 1 : cut.file, 0};
}

void Splits::keep_compressed_files_whole() {
  detail::Runtime& runtime = inputs_->runtime;
  std::vector<std::size_t> cut_files;
  for (const Cut& cut : cuts_) {
    if (cut.offset != 0 && (cut_files.empty() || cut_files.back() != cut.file)) cut_files.push_back(cut.file);
  }
  if (cut_files.empty()) return;

  std::vector<std::uint64_t> compressed(cut_files.size());
  for (std::size_t i = 0; i < cut_files.size(); ++i) {
    const InputFile& file = inputs_->files[cut_files[i]];
    if (runtime.comm.rank() != first_reader(runtime.hosts, file)) continue;
    std::array<char, signature_bytes> head{};
    const std::size_t size = StoredBytes(file, [&] { runtime.comm.check(); }).read(head.data(), head.size());
    compressed[i] = is_compressed({head.data(), size}) ? 1 : 0;
  }
  runtime.comm.sum(compressed);
  for (Cut& cut : cuts_) {
    if (cut.offset == 0) continue;
    if (compressed[std::ranges::lower_bound(cut_files, cut.file) - cut_files.begin()] != 0)
      move_to_file_edge(cut);
  }
}

std::vector<Slice> Splits::slices(int partition) const {
  std::vector<Slice> slices;
  const Cut end = cuts_[partition + 1];
  for (Cut at = cuts_[partition]; at < end; at = {at.file + 1, 0}) {
    slices.push_back({at.file, at.offset, at.file == end.file ? end.offset : Slice::file_end});
  }
  return slices;
}

PartitionLoad Splits::load(int partition) const {
  PartitionLoad load;
  for (const Slice& slice : slices(partition)) {
    const InputFile& file = inputs_->files[slice.file];
    load.weight += std::min(slice.end, file.size) - slice.begin;
    load.hosts = file.hosts;
    load.stream = load.stream || file.stream;
  }
  return load;
}

}  // namespace fanin::io::text
