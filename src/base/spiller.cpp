#include "base/spiller.hpp"

#include <isa-l/crc64.h>
#include <lz4.h>

namespace fanin::detail {
namespace {

constexpr std::size_t checksum_bytes = 8;
constexpr int lz4_acceleration = 8;
/// After a block that compressed by less than a third, this many are stored uncompressed.
constexpr unsigned blocks_between_tries = 31;

std::uint64_t checksum(std::string_view bytes) {
  return crc64_ecma_refl(1, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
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
  store(body - checksum_bytes, checksum({body, size}));
  packed.resize(start + checksum_bytes + size);
  return compressed;
}

bool Packer::unpack(std::string_view packed, char* into, std::size_t size) {
  if (packed.size() < checksum_bytes) return false;
  const std::string_view body = packed.substr(checksum_bytes);
  if (body.size() > size || load<std::uint64_t>(packed.data()) != checksum(body)) return false;
  if (body.size() == size) {
    std::memcpy(into, body.data(), size);
    return true;
  }
  return size <= LZ4_MAX_INPUT_SIZE && LZ4_decompress_safe(body.data(), into, static_cast<int>(body.size()),
                                                           static_cast<int>(size)) == static_cast<int>(size);
}

Spiller::~Spiller() {
  file_->release(open_);
  if (file_.use_count() == 1) return;
  for (const Extent extent : taken_) file_->trim(extent);
}

Spiller::Packed Spiller::pack(std::string_view block) {
  bool compressed = false;
  const Extent extent =
      place(checksum_bytes + block.size(), [&] { compressed = packer_.pack(block, pending_); });
  return {extent, compressed};
}

Spiller::Extent Spiller::append(std::string_view packed) {
  return place(packed.size(), [&] { pending_.append(packed); });
}

Spiller::Extent Spiller::place(std::size_t most_bytes, FunctionRef<void()> add) {
  if (pending_.size() + most_bytes > open_.bytes) {
    flush();
    file_->release(std::exchange(open_, {}));
    open_ = file_->take(most_bytes);
    if (taken_.empty() || taken_.back().offset + taken_.back().bytes != open_.offset)
      taken_.push_back({open_.offset, 0});
    taken_.back().bytes += open_.bytes;
  }
  const std::size_t start = pending_.size();
  add();
  const Extent extent{open_.offset + start, pending_.size() - start};
  const bool large = open_.bytes > ScratchFile::segment_bytes;
  if (large) flush();
  file_->hold(extent);
  if (large) {
    file_->release(std::exchange(open_, {}));
    pending_ = ByteBuffer();
  }
  return extent;
}

void Spiller::flush() {
  // A partial page write would make the kernel read the old page first.
  constexpr std::size_t disk_page_bytes = 4096;
  const std::size_t gap = -pending_.size() % disk_page_bytes;
  std::memset(pending_.room(gap), 0, gap);
  file_->write(open_.offset, {pending_.data(), pending_.size() + gap});
  pending_.clear();
}

void Spiller::read(std::uint64_t offset, char* into, std::size_t size) {
  if (offset - open_.offset >= pending_.size()) return file_->read(offset, into, size);
  std::memcpy(into, pending_.data() + (offset - open_.offset), size);
}

void Spiller::unpack(Extent extent, char* into, std::size_t size) {
  read_back_.resize(extent.bytes);
  read(extent.offset, read_back_.data(), extent.bytes);
  if (!Packer::unpack(read_back_.view(), into, size)) throw file_->damaged();
  if (extent.bytes > ScratchFile::segment_bytes) read_back_ = ByteBuffer();
}

}  // namespace fanin::detail
