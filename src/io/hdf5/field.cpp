#include "io/hdf5/field.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>

#include "fanin/detail/base/bytes.hpp"
#include "io/hdf5/box.hpp"
#include "io/letter_case.hpp"

namespace fanin::io::hdf5 {
namespace {

static_assert(std::endian::native == std::endian::little);

using Class = CellType::Class;

std::string member_name(hid_t type, int member) {
  char* owned = H5Tget_member_name(type, member);
  std::string name = owned != nullptr ? owned : "";
  H5free_memory(owned);
  return name;
}

Shape array_shape(hid_t type) {
  Shape shape(check(H5Tget_array_ndims(type)));
  check(H5Tget_array_dims2(type, shape.data()));
  return shape;
}

bool is_ieee(hid_t type) {
  using Bits = std::array<std::size_t, 5>;
  Bits bits{};
  check(H5Tget_fields(type, bits.data(), &bits[1], &bits[2], &bits[3], &bits[4]));
  const std::size_t bytes = H5Tget_size(type);
  const std::size_t exponent = bytes == 2 ? 5 : bytes == 4 ? 8 : 11;
  const std::size_t mantissa = 8 * bytes - 1 - exponent;
  return bytes >= 2 && bits == Bits{8 * bytes - 1, mantissa, exponent, 0, mantissa} &&
         H5Tget_ebias(type) == (1U << (exponent - 1)) - 1 && H5Tget_norm(type) == H5T_NORM_IMPLIED;
}

/// Numbers of the usual widths are read as they are stored. HDF5 converts the others.
ElementField number_field(hid_t type) {
  const H5T_class_t kind = H5Tget_class(type);
  const std::size_t bytes = H5Tget_size(type);
  const H5T_order_t order = H5Tget_order(type);
  const bool real = kind == H5T_FLOAT;
  const bool is_signed = kind == H5T_INTEGER && H5Tget_sign(type) != H5T_SGN_NONE;
  const Class usual = real ? Class::real : is_signed ? Class::signed_integer : Class::unsigned_integer;
  if (std::has_single_bit(bytes) && bytes <= 8 && H5Tget_precision(type) == 8 * bytes &&
      order <= H5T_ORDER_BE && (!real || is_ieee(type))) {
    return {.cell = {usual, bytes, order == H5T_ORDER_BE}};
  }
  if (real) return {.cell = {usual, 8}, .converted = Handle(H5Tcopy(H5T_NATIVE_DOUBLE))};
  if (kind == H5T_BITFIELD)
    return bytes > 8 ? ElementField() : ElementField{{usual, 8}, Handle(H5Tcopy(H5T_NATIVE_B64))};
  ElementField field{.cell = {Class::signed_integer, H5Tget_precision(type) < 64 ? 8U : 16U},
                     .converted = Handle(H5Tcopy(H5T_NATIVE_INT64))};
  check(H5Tset_precision(field.converted, 8 * field.cell.bytes));
  return field;
}

ElementField enum_field(hid_t type) {
  const Handle base(H5Tget_super(type));
  if (H5Tget_size(base) > 8) return {};
  ElementField field = number_field(base);
  const hid_t widest = H5Tget_sign(base) == H5T_SGN_NONE ? H5T_NATIVE_UINT64 : H5T_NATIVE_INT64;
  auto& names = field.cell.names;
  for (int member = 0; member < H5Tget_nmembers(type); ++member) {
    std::int64_t value = 0;
    check(H5Tget_member_value(type, member, &value));
    check(H5Tconvert(base, widest, 1, &value, nullptr, H5P_DEFAULT));
    names.emplace_back(value, member_name(type, member));
  }
  std::ranges::sort(names);
  const auto named = [&](std::int64_t value, const char* name) {
    return names[value].first == value && equal_ignoring_case(names[value].second, name);
  };
  if (names.size() == 2 && named(0, "false") && named(1, "true")) names.clear();
  return field;
}

ElementField leaf_field(hid_t type) {
  switch (H5Tget_class(type)) {
    case H5T_INTEGER:
    case H5T_BITFIELD:
    case H5T_FLOAT: return number_field(type);
    case H5T_ENUM: return enum_field(type);
    case H5T_STRING:
      if (H5Tis_variable_str(type) > 0) return {{Class::variable_text, sizeof(char*)}, Handle(H5Tcopy(type))};
      return {{.type = Class::fixed_text,
               .bytes = H5Tget_size(type),
               .space_padded = H5Tget_strpad(type) == H5T_STR_SPACEPAD}};
    default: return {};
  }
}

std::string type_text(hid_t type, const CellType& cell) {
  const std::string bits = std::to_string(8 * H5Tget_size(type)) + (cell.swapped ? " big-endian" : "");
  switch (H5Tget_class(type)) {
    case H5T_INTEGER: return (H5Tget_sign(type) == H5T_SGN_NONE ? "uint" : "int") + bits;
    case H5T_FLOAT: return "float" + bits;
    case H5T_BITFIELD: return H5Tget_size(type) == 1 ? "bool" : "bits" + bits;
    case H5T_ENUM:
      return cell.names.empty() ? "bool" : "enum of " + std::to_string(cell.names.size()) + " names";
    case H5T_STRING:
      return cell.type == Class::fixed_text ? "string(" + std::to_string(cell.bytes) + ")" : "string";
    case H5T_VLEN: return "ragged (not readable)";
    case H5T_REFERENCE: return "reference (not readable)";
    default: return "opaque (not readable)";
  }
}

/// With `convert`, the field gets a type that holds only what lies on its path.
std::optional<ElementField> follow_path(hid_t type, std::string_view path, bool convert) {
  if (H5Tget_class(type) == H5T_ARRAY) {
    const Shape shape = array_shape(type);
    const auto index = take_index(path);
    if (!index || *index >= cell_count(shape)) return std::nullopt;
    const Handle item(H5Tget_super(type));
    auto field = follow_path(item, path, convert);
    if (!field) return field;
    field->offset += *index * H5Tget_size(field->converted.empty() ? item : field->converted);
    if (!field->converted.empty())
      field->converted = Handle(H5Tarray_create2(field->converted, shape.size(), shape.data()));
    return field;
  }
  if (H5Tget_class(type) != H5T_COMPOUND) {
    if (!path.empty()) return std::nullopt;
    ElementField field = leaf_field(type);
    if (convert && field.converted.empty()) field.converted = Handle(H5Tcopy(type));
    return field;
  }
  for (int member = 0, members = H5Tget_nmembers(type); member < members; ++member) {
    const std::string name = member_name(type, member);
    if (!path.starts_with("." + name)) continue;
    auto field = follow_path(Handle(H5Tget_member_type(type, member)), path.substr(1 + name.size()), convert);
    if (!field) continue;
    if (field->converted.empty()) {
      field->offset += H5Tget_member_offset(type, member);
    } else {
      Handle alone(H5Tcreate(H5T_COMPOUND, H5Tget_size(field->converted)));
      check(H5Tinsert(alone, name.c_str(), 0, field->converted));
      field->converted = std::move(alone);
    }
    return field;
  }
  return std::nullopt;
}

void add_fields(hid_t type, const std::string& path, std::vector<FieldInfo>& fields) {
  if (H5Tget_class(type) == H5T_COMPOUND) {
    for (int member = 0, members = H5Tget_nmembers(type); member < members; ++member) {
      add_fields(Handle(H5Tget_member_type(type, member)), path + "." + member_name(type, member), fields);
    }
  } else if (H5Tget_class(type) == H5T_ARRAY) {
    const Handle item(H5Tget_super(type));
    const std::uint64_t items = cell_count(array_shape(type));
    for (std::uint64_t i = 0; i < items && fields.size() < most_listed_components; ++i) {
      add_fields(item, path + "[" + std::to_string(i) + "]", fields);
    }
  } else {
    const CellType cell = leaf_field(type).cell;
    fields.push_back({path, type_text(type, cell), cell});
  }
}

}  // namespace

bool has_references(hid_t type) {
  switch (H5Tget_class(type)) {
    case H5T_VLEN:
    case H5T_REFERENCE: return true;
    case H5T_STRING: return H5Tis_variable_str(type) > 0;
    case H5T_ARRAY: return has_references(Handle(H5Tget_super(type)));
    case H5T_COMPOUND:
      for (int member = 0; member < H5Tget_nmembers(type); ++member) {
        if (has_references(Handle(H5Tget_member_type(type, member)))) return true;
      }
      return false;
    default: return false;
  }
}

std::optional<ElementField> find_field(hid_t type, std::string_view path) {
  return follow_path(type, path, has_references(type));
}

std::vector<FieldInfo> list_fields(hid_t type) {
  std::vector<FieldInfo> fields;
  add_fields(type, "", fields);
  return fields;
}

std::optional<std::uint64_t> take_index(std::string_view& path) {
  const std::size_t close = path.find(']');
  if (!path.starts_with('[') || close == std::string_view::npos) return std::nullopt;
  std::uint64_t index = 0;
  const auto [end, error] = std::from_chars(&path[1], &path[close], index);
  if (error != std::errc() || end != &path[close]) return std::nullopt;
  path.remove_prefix(close + 1);
  return index;
}

}  // namespace fanin::io::hdf5
