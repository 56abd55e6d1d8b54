#include "table/groupby/ordered_number.hpp"

#include <fmt/format.h>

#include "fanin/error.hpp"

namespace fanin::table {

OrderedNumber OrderedNumber::of_whole(io::Int128 number) {
  const auto near = static_cast<double>(number);
  const io::Int128 rest = std::abs(near) < 0x1p127 ? number - static_cast<io::Int128>(near) : INT64_MAX;
  if (rest != static_cast<std::int32_t>(rest)) {
    throw detail::input_error(
        fmt::format("{} has too many digits to be ranked exactly (the limit is 2^84)", number));
  }
  return from_parts(near, static_cast<std::int32_t>(rest), true);
}

}  // namespace fanin::table
