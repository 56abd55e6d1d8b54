#include "io/hdf5/conventions.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <tuple>

#include "io/hdf5/attribute.hpp"

namespace fanin::io::hdf5 {
namespace {

static_assert(std::numeric_limits<Conventions::Exact>::digits >= 64);

/// Some writers put numbers in text attributes. Other text is an error if the attribute is `vital`.
std::vector<Conventions::Exact> number_attribute(hid_t dataset, const std::string& name,
                                                 const std::string& place, bool vital) {
  std::vector<Conventions::Exact> numbers;
  for (const AttributeValue& value : read_attribute(dataset, name)) {
    if (const auto* whole = std::get_if<Int128>(&value)) {
      numbers.push_back(static_cast<Conventions::Exact>(*whole));
    } else if (const auto* real = std::get_if<double>(&value)) {
      numbers.push_back(*real);
    } else {
      const auto& text = std::get<std::string>(value);
      double number = 0;
      const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
      if (error == std::errc() && *end == '\0') {
        numbers.push_back(number);
      } else if (vital) {
        throw detail::input_error(
            fmt::format("{}: its {}, {}, is not a number", place, name, detail::in_quotes(text)));
      }
    }
  }
  return numbers;
}

}  // namespace

Conventions::Conventions(hid_t dataset, const std::string& place) {
  const auto numbers = [&](const char* name, bool vital = false) {
    return number_attribute(dataset, name, place, vital);
  };
  markers = numbers("_FillValue");
  // What netCDF puts in the floats that were never written, unless the writer chose a value.
  constexpr double default_fill = 9.969209968386869e36;
  if (markers.empty() && H5Aexists(dataset, "DIMENSION_LIST") > 0) markers.push_back(default_fill);
  for (const Exact marker : numbers("missing_value")) markers.push_back(marker);

  for (const Exact bound : numbers("valid_min")) least = bound;
  for (const Exact bound : numbers("valid_max")) greatest = bound;
  if (const auto range = numbers("valid_range"); range.size() == 2)
    std::tie(least, greatest) = std::minmax(range[0], range[1]);

  is_unsigned = text_attribute(dataset, "_Unsigned") == "true";
  const auto scales = numbers("scale_factor", true);
  const auto offsets = numbers("add_offset", true);
  if (scales.size() > 1 || offsets.size() > 1)
    throw detail::input_error(place + ": it has several values of scale_factor or add_offset");
  if (!scales.empty()) scale = static_cast<double>(scales.front());
  if (!offsets.empty()) offset = static_cast<double>(offsets.front());
  packed = scale != 1 || offset != 0;
}

}  // namespace fanin::io::hdf5
