#include "io/hdf5/attribute.hpp"

#include <algorithm>

namespace fanin::io::hdf5 {
namespace {

template <class Stored, class Kept>
std::vector<AttributeValue> read_numbers(hid_t attribute, hid_t type, std::size_t count) {
  std::vector<Stored> numbers(count);
  check(H5Aread(attribute, type, numbers.data()));
  std::vector<AttributeValue> values;
  values.reserve(count);
  for (const Stored number : numbers) values.emplace_back(static_cast<Kept>(number));
  return values;
}

std::vector<AttributeValue> read_strings(hid_t attribute, hid_t type, std::size_t count) {
  std::vector<AttributeValue> values;
  if (H5Tis_variable_str(type) > 0) {
    std::vector<char*> strings(count);
    check(H5Aread(attribute, type, strings.data()));
    for (char* string : strings) {
      values.emplace_back(std::string(string != nullptr ? string : ""));
      H5free_memory(string);
    }
    return values;
  }
  const std::size_t width = H5Tget_size(type);
  std::string bytes(count * width, '\0');
  check(H5Aread(attribute, type, bytes.data()));
  for (std::size_t i = 0; i < count; ++i) {
    std::string text = bytes.substr(i * width, width);
    text.resize(std::min(width, text.find('\0')));
    if (H5Tget_strpad(type) == H5T_STR_SPACEPAD) text.erase(text.find_last_not_of(' ') + 1);
    values.emplace_back(std::move(text));
  }
  return values;
}

}  // namespace

std::vector<AttributeValue> read_attribute(hid_t object, const std::string& name) {
  if (H5Aexists(object, name.c_str()) <= 0) return {};
  const Handle attribute(H5Aopen(object, name.c_str(), H5P_DEFAULT));
  const Handle type(H5Aget_type(attribute));
  const std::size_t count = check(H5Sget_simple_extent_npoints(Handle(H5Aget_space(attribute))));
  if (count == 0) return {};
  switch (H5Tget_class(type)) {
    case H5T_INTEGER:
    case H5T_ENUM:
      return H5Tget_sign(type) == H5T_SGN_NONE
                 ? read_numbers<std::uint64_t, Int128>(attribute, H5T_NATIVE_UINT64, count)
                 : read_numbers<std::int64_t, Int128>(attribute, H5T_NATIVE_INT64, count);
    case H5T_BITFIELD: return read_numbers<std::uint64_t, Int128>(attribute, H5T_NATIVE_B64, count);
    case H5T_FLOAT: return read_numbers<double, double>(attribute, H5T_NATIVE_DOUBLE, count);
    case H5T_STRING: return read_strings(attribute, type, count);
    default: return {};
  }
}

bool holds_float32(hid_t object, const std::string& name) {
  if (H5Aexists(object, name.c_str()) <= 0) return false;
  const Handle type(H5Aget_type(Handle(H5Aopen(object, name.c_str(), H5P_DEFAULT))));
  return H5Tget_class(type) == H5T_FLOAT && H5Tget_size(type) == sizeof(float);
}

std::optional<std::string> text_attribute(hid_t object, const std::string& name) {
  const std::vector<AttributeValue> values = read_attribute(object, name);
  if (values.empty() || !std::holds_alternative<std::string>(values.front())) return std::nullopt;
  return std::get<std::string>(values.front());
}

std::vector<std::string> attribute_names(hid_t object) {
  std::vector<std::string> names;
  const auto add = [](hid_t, const char* name, const H5A_info_t*, void* list) -> herr_t {
    static_cast<std::vector<std::string>*>(list)->emplace_back(name);
    return 0;
  };
  check(H5Aiterate2(object, H5_INDEX_NAME, H5_ITER_INC, nullptr, add, &names));
  return names;
}

void write_list(hid_t object, const char* name, hid_t type, hsize_t size, const void* values) {
  const Handle space(H5Screate_simple(1, &size, nullptr));
  check(H5Awrite(Handle(H5Acreate2(object, name, type, space, H5P_DEFAULT, H5P_DEFAULT)), type, values));
}

void write_attribute(hid_t object, const char* name, hid_t type, const void* value) {
  const Handle space(H5Screate(H5S_SCALAR));
  const Handle attribute(H5Acreate2(object, name, type, space, H5P_DEFAULT, H5P_DEFAULT));
  check(H5Awrite(attribute, type, value));
}

void write_attribute(hid_t object, const char* name, std::string_view text) {
  const std::string terminated(text);
  write_attribute(object, name, string_type(std::max<std::size_t>(1, text.size())), terminated.c_str());
}

}  // namespace fanin::io::hdf5
