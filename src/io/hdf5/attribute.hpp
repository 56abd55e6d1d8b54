#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "fanin/detail/io/column.hpp"
#include "io/hdf5/handle.hpp"

namespace fanin::io::hdf5 {

using AttributeValue = std::variant<Int128, double, std::string>;

/// An attribute's values, if it exists and holds numbers or text; otherwise none.
std::vector<AttributeValue> read_attribute(hid_t object, const std::string& name);
bool holds_float32(hid_t object, const std::string& name);
/// The first value, if it is text.
std::optional<std::string> text_attribute(hid_t object, const std::string& name);
std::vector<std::string> attribute_names(hid_t object);

/// Adds an attribute of `size` values.
void write_list(hid_t object, const char* name, hid_t type, hsize_t size, const void* values);
/// Both add a scalar attribute.
void write_attribute(hid_t object, const char* name, hid_t type, const void* value);
void write_attribute(hid_t object, const char* name, std::string_view text);

}  // namespace fanin::io::hdf5
