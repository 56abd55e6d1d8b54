#include "base/spill_file.hpp"

#include <fcntl.h>
#include <lz4.h>
#include <unistd.h>

#include <cerrno>

#include "fanin/base/hash.hpp"

namespace fanin::detail {
namespace {

constexpr std::size_t checksum_bytes = 8;
constexpr std::size_t write_bytes = 256 << 10;
constexpr int lz4_acceleration = 8;
/// After a block that shrank by less than a third, this many are stored as they are.
constexpr unsigned blocks_between_tries = 31;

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

}  // namespace

bool Packer::pack(std::string_view block, ByteBuffer& packed) {
  const std::size_t start = packed.size();
  char* body = packed.room(checksum_bytes + block.size()) + checksum_bytes;
  std::size_t size = 0;
  if (blocks_to_skip_ > 0) {
    --blocks_to_skip_;
  } else if (block.size() <= LZ4_MAX_INPUT_SIZE) {
    const int whole = static_cast<int>(block.size());
    size = LZ4_compress_fast(block.data(), body, whole, whole / 3 * 2, lz4_acceleration);
    if (size == 0) blocks_to_skip_ = blocks_between_tries;
  }
  const bool compressed = size != 0;
  if (!compressed) std::memcpy(body, block.data(), size = block.size());
  store(body - checksum_bytes, hash_bytes({body, size}));
  packed.resize(start + checksum_bytes + size);
  return compressed;
}

bool Packer::unpack(std::string_view packed, char* into, std::size_t size) {
  if (packed.size() < checksum_bytes) return false;
  const std::string_view body = packed.substr(checksum_bytes);
  if (body.size() > size || load<std::uint64_t>(packed.data()) != hash_bytes(body)) return false;
  if (body.size() == size) {
    std::memcpy(into, body.data(), size);
    return true;
  }
  return size <= LZ4_MAX_INPUT_SIZE && LZ4_decompress_safe(body.data(), into, static_cast<int>(body.size()),
                                                           static_cast<int>(size)) == static_cast<int>(size);
}

SpillFile::SpillFile(const std::string& folder) : file_(open_nameless(folder)) {}

SpillFile::Extent SpillFile::pack(std::string_view block) {
  flush_if_full();
  const std::size_t start = pending_.size();
  const bool compressed = packer_.pack(block, pending_);
  const Extent extent{written_ + start, pending_.size() - start, compressed};
  flush_if_full();
  return extent;
}

std::uint64_t SpillFile::append(std::string_view packed) {
  const std::uint64_t offset = written_ + pending_.size();
  pending_.append(packed);
  flush_if_full();
  return offset;
}

void SpillFile::read(std::uint64_t offset, char* into, std::size_t size) {
  if (offset >= written_) {
    std::memcpy(into, pending_.data() + (offset - written_), size);
  } else if (file_.read_at(offset, into, size) != size) {
    throw damaged();
  }
}

void SpillFile::unpack(std::uint64_t offset, std::size_t packed_bytes, char* into, std::size_t size) {
  read_back_.resize(packed_bytes);
  read(offset, read_back_.data(), packed_bytes);
  if (!Packer::unpack(read_back_.view(), into, size)) throw damaged();
  if (packed_bytes > write_bytes) read_back_ = ByteBuffer();
}

void SpillFile::flush_if_full() {
  if (pending_.size() < write_bytes) return;
  try {
    file_.write_at(written_, pending_.view());
  } catch (const Error& error) {
    throw scratch_error(error);
  }
  written_ += pending_.size();
  pending_.clear();
  if (pending_.capacity() > 4 * write_bytes) pending_ = ByteBuffer();
}

Error SpillFile::damaged() const {
  return scratch_error(Error(file_.name() + " is damaged: a block does not read back as it was written"));
}

}  // namespace fanin::detail
