#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "io/parquet/metadata.hpp"

namespace fanin::io::parquet {

std::string name_of(Codec codec);

/// Fills `into`. Throws a `Fault` unless `packed` holds exactly that much.
void decompress(Codec codec, std::string_view packed, std::span<char> into);

/// The codec for results, chosen because every reader supports it.
inline constexpr Codec written_codec = Codec::snappy;
void compress(std::string_view bytes, detail::ByteBuffer& into);

/// The checksum of a page's stored bytes.
std::int32_t page_checksum(std::string_view stored);

}  // namespace fanin::io::parquet
