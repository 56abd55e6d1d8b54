#pragma once

#include <span>

#include "table/groupby/cell.hpp"

namespace fanin::table {

/// Appends bytes whose order is that of `--sort` for a row's keys. Different keys give different bytes.
void append_order_key(detail::ByteBuffer& out, std::span<const Cell> keys);

}  // namespace fanin::table
