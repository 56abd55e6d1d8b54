#include "io/hdf5/conventions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "io/hdf5/attribute.hpp"
#include "io/hdf5/netcdf.hpp"
#include "io/letter_case.hpp"

namespace fanin::io::hdf5 {
namespace {

struct NumberAttribute {
  std::vector<Exact> values;
  bool is_real = false;
  std::size_t bytes = 0;
  std::optional<std::string>
      other_text;  ///< Some writers put numbers in text attributes, and some put words.

  bool empty_or_float32() const { return values.empty() || (is_real && bytes == sizeof(float)); }
};

NumberAttribute read_number_attribute(hid_t dataset, const char* name) {
  NumberAttribute numbers;
  for (const AttributeValue& value : read_attribute(dataset, name)) {
    if (const auto* whole = std::get_if<Int128>(&value)) {
      numbers.values.push_back(static_cast<Exact>(*whole));
    } else if (const auto* real = std::get_if<double>(&value)) {
      numbers.values.push_back(*real);
      numbers.is_real = true;
    } else {
      const auto& text = std::get<std::string>(value);
      double number = 0;
      const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
      if (error == std::errc() && *end == '\0') {
        numbers.values.push_back(number);
      } else {
        numbers.other_text = text;
      }
    }
  }
  if (!numbers.values.empty())
    numbers.bytes = H5Tget_size(Handle(H5Aget_type(Handle(H5Aopen(dataset, name, H5P_DEFAULT)))));
  return numbers;
}

bool counts_time(const std::string& units) {
  constexpr std::array<std::string_view, 7> spans{"days",         "hours",        "minutes",    "seconds",
                                                  "milliseconds", "microseconds", "nanoseconds"};
  return units.find(" since ") != std::string::npos || std::ranges::count(spans, units) != 0;
}

/// Reads the attributes of a dataset of numbers, or of an enum.
class NumberConventions {
 public:
  NumberConventions(const Variable& variable, const CellType& cell, Conventions& out)
      : variable_(variable), cell_(cell), out_(out) {}

  void read() {
    read_packing();
    read_range();
    if (is_whole_) {
      read_sign();
      if (range_is_unpacked()) pack_range();
    }
    if (out_.least > out_.greatest && has_valid_range_) std::swap(out_.least, out_.greatest);
    read_markers();
  }

 private:
  NumberAttribute numbers(const char* name) const { return read_number_attribute(variable_.dataset, name); }
  Exact type_least() const { return out_.is_unsigned(cell_) ? 0 : -type_span_ / 2; }
  Exact packed(Exact unpacked) const { return (unpacked - out_.offset) / out_.scale; }

  NumberAttribute factor(const char* name, double& value) {
    NumberAttribute given = numbers(name);
    if (given.other_text)
      out_.fault = fmt::format("its {}, {}, is not a number", name, detail::in_quotes(*given.other_text));
    if (given.values.size() > 1) out_.fault = fmt::format("it has several values of {}", name);
    if (!given.values.empty()) value = static_cast<double>(given.values.front());
    return given;
  }

  void read_packing() {
    const NumberAttribute scale = factor("scale_factor", out_.scale);
    const NumberAttribute offset = factor("add_offset", out_.offset);
    if (out_.scale == 1 && out_.offset == 0) return;
    // CF 8.1: the unpacked type is that of the attributes. A float32 would lose digits of a wider integer.
    const bool narrow =
        scale.empty_or_float32() && offset.empty_or_float32() && cell_.bytes <= (is_whole_ ? 2U : 4U);
    out_.unpacking = narrow ? Conventions::Unpacking::to_float32 : Conventions::Unpacking::to_float64;
    out_.revised |= narrow;
  }

  void read_range() {
    const auto take = [&](const char* name, std::initializer_list<Exact*> bounds) {
      const NumberAttribute given = numbers(name);
      if (given.values.size() != bounds.size()) return false;
      for (auto value = given.values.begin(); Exact * bound : bounds) *bound = *value++;
      range_is_real_ = given.is_real;
      range_bytes_ = given.bytes;
      return true;
    };
    take("valid_min", {&out_.least});
    take("valid_max", {&out_.greatest});
    has_valid_range_ = take("valid_range", {&out_.least, &out_.greatest});
  }

  void read_sign() {
    const bool stored_signed = cell_.type == CellType::Class::signed_integer;
    const std::string said = text_attribute(variable_.dataset, "_Unsigned").value_or("");
    const bool whole_range = !range_is_real_ || out_.unpacking == Conventions::Unpacking::none;
    const bool wraps = whole_range && has_valid_range_ && out_.least >= 0 && out_.greatest < 0;
    if (equal_ignoring_case(said, "true") || equal_ignoring_case(said, "false")) {
      out_.flips_sign = equal_ignoring_case(said, "true") == stored_signed;
    } else if (stored_signed && cell_.bytes == 1) {
      // CF 2.2: classic netCDF has only signed bytes, so a range such as 0 to 255 says that they are
      // unsigned.
      const bool reaches_high = out_.greatest >= type_span_ / 2 && out_.greatest < type_span_;
      out_.flips_sign = wraps || (whole_range && reaches_high && (out_.least >= 0 || std::isinf(out_.least)));
    } else if (stored_signed && wraps) {
      out_.fault = "its valid_range runs backwards (if its values are unsigned, set _Unsigned to \"true\")";
    }
    out_.revised |= out_.flips_sign && said != "true";

    // A range of the stored type is reinterpreted bit for bit.
    if (range_is_real_ || (!out_.flips_sign && !(wraps && !stored_signed))) return;
    out_.revised |= wraps;
    if (range_bytes_ == cell_.bytes || out_.least > out_.greatest) out_.least = as_read(out_.least);
    if (range_bytes_ == cell_.bytes || out_.greatest < 0) out_.greatest = as_read(out_.greatest);
  }

  /// The value that has the same bits in the type as it is read.
  Exact as_read(Exact number) const {
    if (number >= -type_span_ / 2 && number < type_least()) return number + type_span_;
    return number < type_span_ && number >= type_least() + type_span_ ? number - type_span_ : number;
  }

  /// A floating-point range is normally in unpacked units. But some writers give packed values as floats.
  /// Those are whole numbers, and packing them again would take them far outside the stored type.
  bool range_is_unpacked() const {
    if (!range_is_real_ || out_.unpacking == Conventions::Unpacking::none || out_.scale == 0) return false;
    bool out_of_reach = false;
    for (const Exact bound : {out_.least, out_.greatest}) {
      if (std::isinf(bound)) continue;
      if (bound != std::floor(bound) || bound < type_least() || bound >= type_least() + type_span_)
        return true;
      out_of_reach = out_of_reach || std::abs(packed(bound)) > 4 * type_span_;
    }
    return !out_of_reach;
  }

  /// Rounds as the writer did, so that a value on the bound stays valid.
  void pack_range() {
    out_.least = std::round(packed(out_.least));
    out_.greatest = std::round(packed(out_.greatest));
    if (out_.scale < 0) std::swap(out_.least, out_.greatest);
    out_.revised = true;
  }

  void read_markers() {
    out_.markers = numbers("_FillValue").values;
    if (const auto fill = default_fill(variable_.type); out_.markers.empty() && fill && is_missing(*fill)) {
      out_.markers.push_back(*fill);
      out_.revised |= (is_whole_ || !variable_.has_scales()) && !variable_.is_scale;
    }
    if (!out_.markers.empty()) out_.padding = out_.markers.front();
    for (const Exact marker : numbers("missing_value").values) out_.markers.push_back(marker);
    if (is_whole_ && cell_.bytes == sizeof(std::int64_t) && counts_time(out_.units)) {
      out_.markers.push_back(std::numeric_limits<std::int64_t>::min());  // xarray's "not a time".
      out_.revised |= !variable_.is_scale;
    }
    if (out_.flips_sign)
      for (Exact& marker : out_.markers) marker = as_read(marker);
  }

  /// Whether netCDF's default fill value means missing here.
  bool is_missing(Exact fill) const {
    if (variable_.shape != variable_.stored_shape) return true;
    if (!is_whole_)
      return H5Aexists(variable_.dataset, "DIMENSION_LIST") > 0 || is_netcdf_variable(variable_.dataset);
    const auto has_fill = [&](const auto& name) { return static_cast<Exact>(name.first) == fill; };
    if (out_.flips_sign || std::ranges::any_of(cell_.names, has_fill) ||
        !is_netcdf_variable(variable_.dataset))
      return false;
    if (cell_.bytes > 1) return true;
    // A byte has few values to spare, so any sign that this value is data overrides the default fill.
    const bool in_stated_range = fill > 0 ? std::isfinite(out_.greatest) : std::isfinite(out_.least);
    return fills_with_default(variable_.dataset) && !in_stated_range &&
           H5Aexists(variable_.dataset, "flag_masks") <= 0 &&
           std::ranges::count(numbers("flag_values").values, fill) == 0;
  }

  const Variable& variable_;
  const CellType& cell_;
  Conventions& out_;
  bool is_whole_ = cell_.type != CellType::Class::real;
  Exact type_span_ = std::ldexp(Exact{1}, 8 * static_cast<int>(cell_.bytes));  ///< Of a whole type.
  bool has_valid_range_ = false;
  bool range_is_real_ = false;
  std::size_t range_bytes_ = 0;
};

std::vector<std::string> text_markers(hid_t dataset) {
  std::vector<std::string> markers;
  for (const char* name : {"_FillValue", "missing_value"}) {
    for (const AttributeValue& value : read_attribute(dataset, name)) {
      const auto* text = std::get_if<std::string>(&value);
      if (text != nullptr && !text->empty()) markers.push_back(*text);
    }
  }
  return markers;
}

}  // namespace

Conventions cf_conventions(const Variable& variable, const CellType& cell, const Variable* bounded) {
  const auto own_or_inherited = [&](const char* name) {
    auto text = text_attribute(variable.dataset, name);
    if (!text && bounded != nullptr) text = text_attribute(bounded->dataset, name);  // CF 7.1.
    return text.value_or("");
  };
  Conventions conventions{.units = own_or_inherited("units"), .calendar = own_or_inherited("calendar")};
  if (variable.is_bare_dimension || is_compound(variable.dataset)) return conventions;
  if (cell.is_string()) {
    conventions.text_markers = text_markers(variable.dataset);
    conventions.revised =
        cell.bytes == 1 && variable.shape.size() > 1 && variable.has_scales() && !variable.is_letters;
  } else if (cell.type != CellType::Class::unreadable) {
    NumberConventions(variable, cell, conventions).read();
  }
  conventions.revised |= variable.shape != variable.stored_shape ||
                         variable.path.find(non_coordinate_prefix) != std::string::npos;
  return conventions;
}

}  // namespace fanin::io::hdf5
