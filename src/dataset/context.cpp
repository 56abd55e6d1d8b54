#include "fanin/context.hpp"

#include <fmt/format.h>

#include "dataset/checkpoint_folder.hpp"

#include "dataset/metrics_file.hpp"

namespace fanin {

Context::Context(MPI_Comm comm, const Options& options)
    : session_(std::make_shared<detail::Session>(comm, options)) {
  detail::check_metrics_file(*session_);
}

const std::shared_ptr<detail::Session>& detail::session_of(const Context& ctx) { return ctx.session_; }

std::map<std::string, std::uint64_t> Context::bad_rows() const {
  std::map<std::string, std::uint64_t> rows;
  for (const auto& [path, file] : runtime().bad_rows) rows[path] = file->rows;
  return rows;
}

void Context::write_metrics() const { detail::write_metrics_file(*session_); }

Dataset<std::int64_t> Context::range(std::int64_t begin, std::int64_t end,
                                     std::optional<int> partitions) const {
  const auto first = static_cast<std::uint64_t>(begin);
  const std::uint64_t count = end > begin ? static_cast<std::uint64_t>(end) - first : 0;
  return sliced<std::int64_t>("range", count, partitions, first,
                              [first](std::uint64_t i) { return static_cast<std::int64_t>(first + i); });
}

Dataset<std::string> Context::text_file(const Paths& paths, const TextOptions& options) const {
  return Dataset<std::string>(detail::text_node(session_, paths, options));
}

void Context::remove_checkpoint(const std::string& folder) const {
  detail::CheckpointFolder::remove(runtime(), folder);
}

// A short list is often one of tasks, such as file names, so each element may have a partition of its own.
int Context::default_slices(std::uint64_t count) {
  return static_cast<int>(
      std::clamp<std::uint64_t>(std::max(std::min<std::uint64_t>(count, 256), count >> 22), 1, 1 << 14));
}

detail::NodePtr Context::local_source(const char* name, int partitions, std::uint64_t identity,
                                      detail::Compute compute) const {
  auto node = detail::make_node(
      session_, {.name = name, .placement = {partitions, size()}, .identity = identity}, std::move(compute));
  node->define(detail::hash_words(identity, partitions));
  return node;
}

void Context::broadcast_bytes(int root, detail::FunctionRef<detail::ByteBuffer()> save,
                              detail::FunctionRef<void(std::string_view)> load) const {
  if (root < 0 || root >= size())
    throw detail::usage_error(fmt::format("there is no rank {} to broadcast from", root));
  session_->collectively(
      "broadcast",
      [&] {
        detail::ByteBuffer bytes = rank() == root ? save() : detail::ByteBuffer();
        runtime().comm.broadcast(bytes, root);
        if (rank() != root) load(bytes.view());
      },
      root);
}

}  // namespace fanin
