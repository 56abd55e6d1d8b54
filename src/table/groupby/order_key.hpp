#pragma once

#include <span>

#include "table/groupby/packed_value.hpp"

namespace fanin::table {

/// Appends bytes whose order is that of `--sort` for a row's keys. Different keys give different bytes.
void append_order_key(detail::ByteBuffer& out, std::span<const PackedValue> keys);

}  // namespace fanin::table
