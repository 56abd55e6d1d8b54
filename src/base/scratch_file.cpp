#include "base/scratch_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

namespace fanin::detail {
namespace {

Error scratch_error(const Error& cause) {
  return Error(std::string(cause.cause()) + " (choose another folder with --scratch or FANIN_SCRATCH)");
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

ScratchFile::Extent ScratchFile::take(std::uint64_t bytes) {
  const std::uint64_t count = segments_before(bytes);
  std::uint64_t first = holders_.size();
  if (count == 1 && !unused_.empty()) {
    first = unused_.back();
    unused_.pop_back();
  } else {
    // With room for every segment, releasing one cannot fail.
    if (unused_.capacity() < first + count) unused_.reserve(2 * (first + count));
    holders_.resize(first + count);
  }
  const Extent extent{first * segment_bytes, count * segment_bytes};
  hold(extent);
  return extent;
}

void ScratchFile::hold(Extent extent) noexcept {
  for (auto i = extent.offset / segment_bytes; i < segments_before(extent.offset + extent.bytes); ++i)
    ++holders_[i];
}

void ScratchFile::release(Extent extent) noexcept {
  for (auto i = extent.offset / segment_bytes; i < segments_before(extent.offset + extent.bytes); ++i) {
    if (--holders_[i] == 0) unused_.push_back(i);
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
