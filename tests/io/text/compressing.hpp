#pragma once

#include <zlib.h>
#include <zstd.h>

#include <array>
#include <string>

#include "fanin/detail/base/bytes.hpp"

namespace fanin::testing {

inline std::string gzipped_with(gz_header* header, std::string text, int level = 1) {
  z_stream stream{};
  deflateInit2(&stream, level, Z_DEFLATED, MAX_WBITS + 16, 8, Z_DEFAULT_STRATEGY);
  if (header != nullptr) deflateSetHeader(&stream, header);
  std::string packed(deflateBound(&stream, text.size()) + 32, '\0');
  stream.next_in = reinterpret_cast<Bytef*>(text.data());
  stream.avail_in = text.size();
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = packed.size();
  deflate(&stream, Z_FINISH);
  packed.resize(stream.total_out);
  deflateEnd(&stream);
  return packed;
}

inline std::string gzipped(std::string text) { return gzipped_with(nullptr, std::move(text)); }

inline std::string bgzf_block(std::string text, int level = 1) {
  std::array<Bytef, 6> field{'B', 'C', 2, 0, 0, 0};
  gz_header header{.extra = field.data(), .extra_len = field.size()};
  std::string block = gzipped_with(&header, std::move(text), level);
  detail::store(&block[16], static_cast<std::uint16_t>(block.size() - 1));
  return block;
}

inline std::string with_zstd(std::string text) {
  std::string packed(ZSTD_compressBound(text.size()), '\0');
  packed.resize(ZSTD_compress(packed.data(), packed.size(), text.data(), text.size(), 1));
  return packed;
}

}  // namespace fanin::testing
