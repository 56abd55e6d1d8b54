#include "io/text/scan.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "io/text/characters.hpp"
#include "io/text/powers_of_ten.hpp"

#include "base/vectors.hpp"

#define HWY_DISABLED_TARGETS (FANIN_UNUSED_TARGETS | HWY_AVX3)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "io/text/scan.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace fanin::io::text::HWY_NAMESPACE {  // NOLINT(readability-identifier-naming)

#include "io/text/scan_lanes.inc"

#include "io/text/scan_fields.inc"
#include "io/text/scan_numbers.inc"

}  // namespace fanin::io::text::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fanin::io::text {

static_assert(std::endian::native == std::endian::little, "the scans load bytes as little-endian words");

void index_fields(std::string_view text, const Dialect& dialect, FieldIndex& index) {
  FANIN_KERNEL(index_fields)(text, dialect, index);
}

void find_escaped(const char* text, const FieldIndex& index, std::span<const std::string_view> cells,
                  Positions& escaped) {
  FANIN_KERNEL(find_escaped)(text, index, cells, escaped);
}

void find_line_ends(std::string_view text, Positions& ends) { FANIN_KERNEL(find_line_ends)(text, ends); }

std::uint64_t count_line_ends(std::string_view text, char before) {
  return FANIN_KERNEL(count_line_ends)(text, before);
}

void parse_plain_numbers(std::span<const std::string_view> cells, char decimal_point, NumberForm form,
                         ColumnBuffer& column) {
  FANIN_KERNEL(parse_plain_numbers)(cells, decimal_point, form, column);
}

}  // namespace fanin::io::text
#endif
