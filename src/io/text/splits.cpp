#include "io/text/splits.hpp"

#include "base/file_uses.hpp"
#include "io/text/member_cuts.hpp"

namespace fanin::io::text {
namespace {

std::vector<FileExtent> extents_in_bytes(const std::vector<InputFile>& files, RowFilter* filter) {
  std::vector<FileExtent> extents(files.size());
  for (std::size_t file = 0; file < files.size(); ++file) {
    const bool is_read = filter == nullptr || files[file].stream || filter->may_pass(files[file].path);
    extents[file] = is_read ? FileExtent{files[file].size} : FileExtent{.tiles = 0};
  }
  return extents;
}

}  // namespace

TextFiles::TextFiles(detail::Runtime& runtime, std::vector<InputFile> listed)
    : runtime(runtime), files(std::move(listed)) {
  for (std::size_t index = 0; index < files.size(); ++index) {
    const InputFile& file = files[index];
    if (file.stream || !(file.path.ends_with(".zst") || file.path.ends_with(".zstd"))) continue;
    if (reader_in_turn(runtime.hosts, file, index, files.size()) == runtime.comm.rank())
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
  const auto cuts = member_cuts_.find(file);
  return std::make_unique<Window>(
      files[file], [this] { runtime.comm.check(); }, Window::default_read_bytes,
      runtime.memory.budget().total,
      cuts != member_cuts_.end() ? cuts->second.front() : std::span<const std::uint64_t>());
}

const std::vector<std::uint64_t>& TextFiles::move_cuts(std::span<const SplitPlan::Cut> cuts) {
  if (std::ranges::equal(cuts, last_cuts_)) return last_moved_cuts_;
  MemberCuts found = cut_at_members(runtime, files, cuts, cuts_compressed);
  for (auto& [file, members] : found.by_file) {
    auto& lists = member_cuts_[file];
    std::vector<std::uint64_t> all;
    std::ranges::set_union(members, lists.empty() ? members : lists.front(), std::back_inserter(all));
    if (lists.empty() || all != lists.front()) lists.push_front(std::move(all));
  }
  if (!member_cuts_.empty())
    runtime.file_uses->reading_is_revised = runtime.file_uses->cuts_are_revised = true;
  last_cuts_.assign(cuts.begin(), cuts.end());
  return last_moved_cuts_ = std::move(found.offsets);
}

Splits::Splits(std::shared_ptr<TextFiles> inputs, PartitionCount partitions, RowFilter* filter)
    : SplitPlan(inputs->runtime, inputs->files, extents_in_bytes(inputs->files, filter), partitions,
                Sharing::one_each_and_the_rest_by_weight,
                MoveCuts([&](std::span<const Cut> cuts) { return inputs->move_cuts(cuts); })),
      inputs_(std::move(inputs)) {}

}  // namespace fanin::io::text
