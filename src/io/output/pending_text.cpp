#include "io/output/pending_text.hpp"

#include <fcntl.h>

namespace fanin::io::output {
namespace {

/// Has the disk start on a large piece now, so that the final sync has little left to wait for. The pages of
/// earlier pieces that are on disk by now are freed for the next ones: a large result then does not crowd
/// the input out of the page cache, and needs no fresh memory.
void stream_out(const detail::File& file, off_t offset, off_t bytes) {
  constexpr off_t large_piece = 512 << 10;
  constexpr off_t kept_bytes = 32 << 20;
  if (bytes < large_piece) return;
  sync_file_range(file.descriptor(), offset, bytes, SYNC_FILE_RANGE_WRITE);
  if (offset >= kept_bytes)
    posix_fadvise(file.descriptor(), offset - kept_bytes, 4 * bytes, POSIX_FADV_DONTNEED);
}

}  // namespace

void PendingText::commit(const Destination& destination) {
  const Arrangement arrangement(destination.runtime().comm, parts_);
  Spool::Reader reader(spool_);
  const auto fill = [&](char* into, std::size_t bytes) { reader.read(into, bytes); };

  if (destination.reach() == Destination::Reach::stream) {
    return arrangement.deliver(1, true, fill,
                               [&](std::uint64_t, std::string_view text) { destination.stream(text); });
  }
  destination.write_file(arrangement.size(), [&](const std::string&, const detail::File* file) {
    const bool to_first_rank = destination.reach() == Destination::Reach::first_rank;
    arrangement.deliver(1, to_first_rank, fill, [&](std::uint64_t offset, std::string_view text) {
      file->write_at(offset, text);
      stream_out(*file, static_cast<off_t>(offset), std::ssize(text));
    });
  });
}

}  // namespace fanin::io::output
