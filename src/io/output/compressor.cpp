#include "io/output/compressor.hpp"

#include <libdeflate.h>
#include <zstd.h>

#include "fanin/error.hpp"
#include "io/bgzf.hpp"

namespace fanin::io::output {
namespace {

/// The fastest of either library.
constexpr int compression_level = 1;

class BgzfCompressor final : public Compressor {
 public:
  BgzfCompressor() : Compressor(text_bytes) {
    if (!deflater_) throw std::bad_alloc();
  }

  std::string_view trailer() const override { return bgzf::end_marker; }

 private:
  /// It fits a block even if it does not shrink.
  static constexpr std::size_t text_bytes = bgzf::most_block_bytes - 256;

  void compress(std::string_view text, detail::ByteBuffer& member) override {
    constexpr std::size_t frame_bytes = bgzf::header_bytes + 2 * sizeof(std::uint32_t);
    char* block = member.room(bgzf::most_block_bytes);
    const std::size_t size =
        libdeflate_deflate_compress(deflater_.get(), text.data(), text.size(), block + bgzf::header_bytes,
                                    bgzf::most_block_bytes - frame_bytes);
    if (size == 0) throw Error("the result's text does not fit a gzip block");
    bgzf::end_marker.copy(block, bgzf::header_bytes);
    detail::store(block + bgzf::header_bytes - 2, static_cast<std::uint16_t>(frame_bytes + size - 1));
    char* end = block + bgzf::header_bytes + size;
    detail::store(end, libdeflate_crc32(0, text.data(), text.size()));
    detail::store(end + sizeof(std::uint32_t), static_cast<std::uint32_t>(text.size()));
    member.resize(member.size() + frame_bytes + size);
  }

  std::unique_ptr<libdeflate_compressor, void (*)(libdeflate_compressor*)> deflater_{
      libdeflate_alloc_compressor(compression_level), libdeflate_free_compressor};
};

class ZstdCompressor final : public Compressor {
 public:
  ZstdCompressor() : Compressor(1 << 20) {
    if (!context_) throw std::bad_alloc();
    ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_compressionLevel, compression_level);
    ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_checksumFlag, 1);
    ZstdCompressor::compress("", empty_frame_);
  }

  std::string_view trailer() const override { return empty_frame_.view(); }

 private:
  void compress(std::string_view text, detail::ByteBuffer& member) override {
    const std::size_t room = ZSTD_compressBound(text.size());
    const std::size_t size =
        ZSTD_compress2(context_.get(), member.room(room), room, text.data(), text.size());
    if (ZSTD_isError(size) != 0)
      throw Error(std::string("cannot compress the result: ") + ZSTD_getErrorName(size));
    member.resize(member.size() + size);
  }

  std::unique_ptr<ZSTD_CCtx, std::size_t (*)(ZSTD_CCtx*)> context_{ZSTD_createCCtx(), ZSTD_freeCCtx};
  detail::ByteBuffer empty_frame_;
};

}  // namespace

std::unique_ptr<Compressor> Compressor::open(Compression compression) {
  switch (compression) {
    case Compression::gzip: return std::make_unique<BgzfCompressor>();
    case Compression::zstd: return std::make_unique<ZstdCompressor>();
    default: return nullptr;
  }
}

void Compressor::write(std::string_view text, Put put) {
  while (!text.empty()) {
    const std::string_view taken = text.substr(0, member_text_bytes_ - text_.size());
    text_ += taken;
    text.remove_prefix(taken.size());
    if (text_.size() == member_text_bytes_) flush(put);
  }
}

void Compressor::flush(Put put) {
  if (text_.empty()) return;
  member_.clear();
  compress(text_, member_);
  text_.clear();
  put(member_.view());
}

std::string Compressor::whole(std::string_view text) {
  std::string members;
  const auto keep = [&](std::string_view member) { members += member; };
  write(text, keep);
  flush(keep);
  return members;
}

}  // namespace fanin::io::output
