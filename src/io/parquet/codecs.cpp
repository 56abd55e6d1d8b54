#include "io/parquet/codecs.hpp"

#include <brotli/decode.h>
#include <libdeflate.h>
#include <lz4.h>
#include <snappy.h>
#include <zstd.h>

#include <array>
#include <memory>

#include "io/parquet/fault.hpp"

namespace fanin::io::parquet {
namespace {

bool from_snappy(std::string_view packed, std::span<char> into) {
  std::size_t size = 0;
  return snappy::GetUncompressedLength(packed.data(), packed.size(), &size) && size == into.size() &&
         snappy::RawUncompress(packed.data(), packed.size(), into.data());
}

/// A page may hold several gzip members.
bool from_gzip(std::string_view packed, std::span<char> into) {
  thread_local const std::unique_ptr<libdeflate_decompressor, void (*)(libdeflate_decompressor*)> inflater(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  if (!inflater) throw std::bad_alloc();
  while (!into.empty()) {
    std::size_t read = 0;
    std::size_t written = 0;
    if (libdeflate_gzip_decompress_ex(inflater.get(), packed.data(), packed.size(), into.data(), into.size(),
                                      &read, &written) != LIBDEFLATE_SUCCESS)
      return false;
    packed.remove_prefix(read);
    into = into.subspan(written);
  }
  return true;
}

bool from_brotli(std::string_view packed, std::span<char> into) {
  std::size_t size = into.size();
  return BrotliDecoderDecompress(packed.size(), reinterpret_cast<const std::uint8_t*>(packed.data()), &size,
                                 reinterpret_cast<std::uint8_t*>(into.data())) ==
             BROTLI_DECODER_RESULT_SUCCESS &&
         size == into.size();
}

bool from_zstd(std::string_view packed, std::span<char> into) {
  thread_local const std::unique_ptr<ZSTD_DCtx, std::size_t (*)(ZSTD_DCtx*)> context(ZSTD_createDCtx(),
                                                                                     ZSTD_freeDCtx);
  if (!context) throw std::bad_alloc();
  return ZSTD_decompressDCtx(context.get(), into.data(), into.size(), packed.data(), packed.size()) ==
         into.size();
}

/// Negative if the block is damaged, or does not fit.
int size_from_lz4(std::string_view packed, std::span<char> into) {
  return LZ4_decompress_safe(packed.data(), into.data(), static_cast<int>(packed.size()),
                             static_cast<int>(into.size()));
}

bool from_lz4(std::string_view packed, std::span<char> into) {
  return size_from_lz4(packed, into) == std::ssize(into);
}

/// Hadoop's LZ4 framing: an uncompressed size, then the blocks that add up to it, each prefixed by its
/// compressed size.
bool from_hadoop_lz4(std::string_view packed, std::span<char> into) {
  const auto take_size = [&]() -> std::size_t {
    if (packed.size() < 4) return SIZE_MAX;
    const std::uint32_t size = __builtin_bswap32(detail::load<std::uint32_t>(packed.data()));
    packed.remove_prefix(4);
    return size;
  };
  while (!into.empty()) {
    std::size_t left = take_size();
    if (left > into.size()) return false;
    while (left != 0) {
      const std::size_t stored = take_size();
      const int size =
          stored <= packed.size() ? size_from_lz4(packed.substr(0, stored), into.first(left)) : -1;
      if (size < 0) return false;
      packed.remove_prefix(stored);
      into = into.subspan(size);
      left -= size;
    }
  }
  return true;
}

bool from_codec(Codec codec, std::string_view packed, std::span<char> into) {
  switch (codec) {
    case Codec::snappy: return from_snappy(packed, into);
    case Codec::gzip: return from_gzip(packed, into);
    case Codec::brotli: return from_brotli(packed, into);
    case Codec::zstd: return from_zstd(packed, into);
    case Codec::lz4_raw: return from_lz4(packed, into);
    // Writers outside Java used this codec id for raw LZ4 blocks.
    case Codec::lz4: return from_hadoop_lz4(packed, into) || from_lz4(packed, into);
    default:
      throw Fault("it is compressed with " + name_of(codec) +
                  ", which fanin does not read (use zstd or snappy)");
  }
}

}  // namespace

std::string name_of(Codec codec) {
  constexpr std::array names{"uncompressed", "snappy", "gzip", "lzo", "brotli", "lz4", "zstd", "lz4_raw"};
  const auto number = static_cast<unsigned>(codec);
  return number < names.size() ? names[number] : "codec " + std::to_string(number);
}

void decompress(Codec codec, std::string_view packed, std::span<char> into) {
  if (!into.empty() && !from_codec(codec, packed, into))
    damaged("a page does not decompress with " + name_of(codec));
}

void compress(std::string_view bytes, detail::ByteBuffer& into) {
  into.clear();
  std::size_t size = 0;
  snappy::RawCompress(bytes.data(), bytes.size(), into.room(snappy::MaxCompressedLength(bytes.size())),
                      &size);
  into.resize(size);
}

std::int32_t page_checksum(std::string_view stored) {
  return static_cast<std::int32_t>(libdeflate_crc32(0, stored.data(), stored.size()));
}

}  // namespace fanin::io::parquet
