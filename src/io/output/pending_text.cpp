#include "io/output/pending_text.hpp"

namespace fanin::io::output {

void PendingText::commit(const Destination& destination) {
  const Arrangement arrangement(destination.runtime().comm, parts_);
  Spool::Reader reader(spool_);
  const auto fill = [&](char* into, std::size_t bytes) { reader.read(into, bytes); };

  if (destination.is_stream()) {
    return destination.stream([&](Destination::Put put) {
      arrangement.deliver(1, true, fill, [&](std::uint64_t, std::string_view text) { put(text); });
    });
  }
  destination.file().write({.size = arrangement.size()},
                           [&](const SharedFile::Access& access) { arrangement.write(access, 0, 1, fill); });
}

void PendingText::write_to(const SharedFile::Access& access, detail::Communicator& comm) {
  Spool::Reader reader(spool_);
  Arrangement(comm, parts_).write(access, 0, 1, [&](char* into, std::size_t bytes) {
    reader.read(into, bytes);
  });
}

}  // namespace fanin::io::output
