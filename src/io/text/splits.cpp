#include "io/text/splits.hpp"

namespace fanin::io::text {
namespace {

std::vector<FileExtent> extents_in_bytes(const std::vector<InputFile>& files) {
  std::vector<FileExtent> extents(files.size());
  for (std::size_t file = 0; file < files.size(); ++file) extents[file].weight = files[file].size;
  return extents;
}

/// 1 for each of `files` that is compressed. Collective.
std::vector<std::uint64_t> find_compressed(const TextFiles& inputs, std::span<const std::size_t> files) {
  detail::Runtime& runtime = inputs.runtime;
  std::vector<std::uint64_t> compressed(files.size());
  for (std::size_t i = 0; i < files.size(); ++i) {
    const InputFile& file = inputs.files[files[i]];
    if (runtime.comm.rank() != first_reader(runtime.hosts, file)) continue;
    std::array<char, signature_bytes> head{};
    const std::size_t size = StoredBytes(file, [&] { runtime.comm.check(); }).read(head.data(), head.size());
    compressed[i] = is_compressed({head.data(), size}) ? 1 : 0;
  }
  runtime.comm.sum(compressed);
  return compressed;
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
    : SplitPlan(inputs->runtime, inputs->files, extents_in_bytes(inputs->files), partitions,
                Sharing::one_each_and_the_rest_by_weight,
                FindUncuttable(
                    [&](std::span<const std::size_t> files) { return find_compressed(*inputs, files); })),
      inputs_(std::move(inputs)) {}

}  // namespace fanin::io::text
