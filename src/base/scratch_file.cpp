#include "base/scratch_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <functional>

namespace fanin::detail {
namespace {

Error scratch_error(const Error& cause) {
  return Error(cause.unworded_cause() +
               (" (choose another folder with " + setting("scratch") + " or FANIN_SCRATCH)"));
}

File open_nameless(const std::string& folder) {
  std::string name = "a spill file in " + printable(folder);
  int descriptor = ::open(folder.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
  if (descriptor < 0 && (errno == EOPNOTSUPP || errno == EISDIR)) {  // NFS and Lustre lack O_TMPFILE.
    std::string path = folder + "/fanin-spill-XXXXXX";
    descriptor = mkostemp(path.data(), O_CLOEXEC);
    if (descriptor >= 0) unlink(path.c_str());
  }
  if (descriptor < 0) throw scratch_error(system_error("cannot create " + name));
  return {descriptor, std::move(name)};
}

std::uint64_t segments_before(std::uint64_t end) {
  return (end + ScratchFile::segment_bytes - 1) / ScratchFile::segment_bytes;
}

}  // namespace

ScratchFile::ScratchFile(const std::string& folder) : file_(open_nameless(folder)) {}

std::size_t ScratchFile::find_room(std::size_t count) {
  // With few free segments, a search would be slow and save little.
  if (unheld_ < count + holders_.size() / 64) return holders_.size();
  for (const std::size_t from : {next_, std::size_t{0}}) {
    const auto room = std::search_n(holders_.begin() + from, holders_.end(), count, 0U);
    if (room == holders_.end()) continue;
    next_ = room - holders_.begin() + count;
    return next_ - count;
  }
  return holders_.size();
}

ScratchFile::Extent ScratchFile::take(std::uint64_t bytes) {
  const std::size_t count = segments_before(bytes);
  const std::size_t first = find_room(count);
  if (first == holders_.size()) {
    holders_.resize(first + count);
    unheld_ += count;
  }
  const Extent extent{first * segment_bytes, count * segment_bytes};
  hold(extent);
  return extent;
}

void ScratchFile::hold(Extent extent) noexcept {
  for (auto i = extent.offset / segment_bytes; i < segments_before(extent.offset + extent.bytes); ++i)
    unheld_ -= holders_[i]++ == 0;
}

void ScratchFile::release(Extent extent) noexcept {
  for (auto i = extent.offset / segment_bytes; i < segments_before(extent.offset + extent.bytes); ++i)
    unheld_ += --holders_[i] == 0;
}

void ScratchFile::trim(Extent extent) const noexcept {
  const auto end = holders_.begin() + segments_before(extent.offset + extent.bytes);
  for (auto first = holders_.begin() + extent.offset / segment_bytes;
       (first = std::find(first, end, 0U)) != end;) {
    const auto last = std::find_if(first, end, std::identity());
    fallocate(file_.descriptor(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
              static_cast<off_t>((first - holders_.begin()) * segment_bytes),
              static_cast<off_t>((last - first) * segment_bytes));
    first = last;
  }
}

void ScratchFile::write(std::uint64_t offset, std::string_view bytes) const try {
  file_.write_at(offset, bytes);
} catch (const Error& error) {
  throw scratch_error(error);
}

void ScratchFile::read(std::uint64_t offset, char* into, std::size_t size) const {
  if (file_.read_at(offset, into, size) != size) throw damaged();
}

Error ScratchFile::damaged() const {
  return scratch_error(Error(file_.name() + " is damaged: a block does not read back as it was written"));
}

}  // namespace fanin::detail
