#include "io/output/shared_file.hpp"

#include <fcntl.h>

#include "base/paths.hpp"
#include "base/urls.hpp"
#include "fanin/detail/codec/codec.hpp"
#include "io/checkpoint_names.hpp"
#include "io/output/folders.hpp"
#include "io/output/whole_file.hpp"

namespace fanin::io {
namespace {

/// An NFS client sends a whole page for a write to any part of it, if it believes that it knows the rest:
/// because the page is cached, or lies beyond the end of the file. That would undo other hosts' writes. So
/// the size and the layout reach the server before they open the file, and none of it stays cached here.
void publish_layout(const detail::File& file) {
  file.sync();
  posix_fadvise(file.descriptor(), 0, 0, POSIX_FADV_DONTNEED);
}

}  // namespace

SharedFile::SharedFile(detail::Runtime& runtime, std::string path, detail::FileRole role, bool overwrite)
    : runtime_(&runtime), path_(std::move(path)), role_(role), overwrite_(overwrite) {
  if (runtime.comm.rank() != 0) return;
  detail::require_local(path_, "an output");
  const std::filesystem::path target = detail::link_target(path_);
  if (is_checkpoint_folder_file(target)) {
    throw detail::usage_error(detail::printable(path_) +
                              " has the name of a file in a checkpoint folder: choose another");
  }
  claim_ = runtime.file_uses->claim({path_, role});
  const std::filesystem::path folder = detail::folder_of(target);
  if (runtime.file_uses->is_new_folder(folder)) remove_abandoned_partial_files(folder);
  const WholeFile trial(path_, overwrite);
}

void SharedFile::write(const FileLayout& layout,
                       detail::FunctionRef<void(const Access&)> write_own_bytes) const {
  detail::Communicator& comm = runtime_->comm;
  const bool shares_first_host = runtime_->hosts.host_of_rank[comm.rank()] == 0;
  std::optional<WholeFile> whole;
  detail::ByteBuffer announced;
  if (comm.rank() == 0) {
    whole.emplace(path_, overwrite_, layout);
    if (runtime_->hosts.names.size() > 1) publish_layout(whole->file());
    announced = detail::to_bytes(std::pair(whole->partial_path(), layout.size));
  }
  comm.broadcast(announced, 0);
  const auto partial = detail::from_bytes<std::pair<std::string, std::uint64_t>>(announced.view());

  // After a failure the partial file stays until all ranks have stopped, or its loss might hide the cause.
  comm.collectively("writing a file", [&] {
    // Its name is unique, so a rank that can open it has the right file. Reading would fill NFS's cache.
    const detail::File own(whole ? -1 : open(partial.first.c_str(), O_WRONLY | O_CLOEXEC),
                           detail::printable(path_));
    const bool all_ranks = !comm.any(!whole && own.descriptor() < 0);
    if (whole || !all_ranks) return write_own_bytes({all_ranks, whole ? &whole->file() : nullptr});
    check_size_limit(own, partial.second);
    write_own_bytes({all_ranks, &own});
    if (!shares_first_host) own.sync();  // Rank 0 syncs for its own host.
  });

  if (whole) {
    whole->commit();
    whole.reset();  // Frees its lock before any rank reads it.
    runtime_->file_uses->note_written(path_, role_);
  }
  comm.barrier();
  if (!shares_first_host) refresh_folder(detail::folder_of(partial.first));
}

}  // namespace fanin::io
