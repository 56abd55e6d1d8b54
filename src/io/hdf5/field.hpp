#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/hdf5/handle.hpp"

namespace fanin::io::hdf5 {

/// The layout of one value in the reader's buffers.
struct CellType {
  enum class Class { signed_integer, unsigned_integer, real, fixed_text, variable_text, unreadable };

  Class type = Class::unreadable;
  std::size_t bytes = 0;
  bool swapped = false;  ///< Big-endian.
  bool space_padded = false;
  std::vector<std::pair<std::int64_t, std::string>> names;  ///< An enum's, by value, unless it is a bool.

  bool is_string() const { return type == Class::fixed_text || type == Class::variable_text; }
  bool is_text() const { return is_string() || !names.empty(); }
  bool is_number() const { return type != Class::unreadable && !is_text(); }
};

/// One value in each element of a dataset: the element itself, or a part of a compound or an array.
struct ElementField {
  CellType cell;
  /// The memory type, if HDF5 must convert the elements. Empty if the stored bytes can be used directly.
  Handle converted;
  std::size_t offset = 0;  ///< In an element as it is read.
};

/// Whether elements refer to other parts of the file, so that their stored bytes mean nothing in memory.
bool has_references(hid_t type);

/// The field that `path` leads to, such as "", ".mass" or ".position[2]".
std::optional<ElementField> find_field(hid_t type, std::string_view path);

struct FieldInfo {
  std::string path;
  std::string type;  ///< For people, such as "float32".
  CellType cell;
};
std::vector<FieldInfo> list_fields(hid_t type);

/// The components of longer arrays are not listed, but can still be named.
inline constexpr std::size_t most_listed_components = 65536;

/// Takes "[12]" off the front of `path`.
std::optional<std::uint64_t> take_index(std::string_view& path);

}  // namespace fanin::io::hdf5
