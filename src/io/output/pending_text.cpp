#include "io/output/pending_text.hpp"

#include <fcntl.h>

namespace fanin::io::output {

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
      // The disk starts on large pieces now, so that the final sync has little left to wait for.
      constexpr std::size_t large_piece = 512 << 10;
      if (text.size() >= large_piece) {
        sync_file_range(file->descriptor(), static_cast<off_t>(offset), std::ssize(text),
                        SYNC_FILE_RANGE_WRITE);
      }
    });
  });
}

}  // namespace fanin::io::output
