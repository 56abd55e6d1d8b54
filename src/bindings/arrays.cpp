#include "bindings/arrays.hpp"

#include <fmt/format.h>

#include <cstring>

#include "fanin/wording.hpp"

namespace fanin::bindings {
namespace {

static_assert(FANIN_CELL == static_cast<int>(ColumnType::cell) &&
              FANIN_TEXT == static_cast<int>(ColumnType::text));

bool has_fields(std::int32_t type) {
  return type == FANIN_TEXT || type == FANIN_BYTES || type == FANIN_UTF32;
}

/// An array of the right type, without rows.
Array array_of_type(const fanin_array& described) {
  Array array;
  const auto width = static_cast<std::size_t>(described.width);
  if (has_fields(described.type)) array = Array::fixed_text(nullptr, 0, width);
  if (described.type <= FANIN_FLOAT64) {
    array.type = static_cast<ColumnType>(described.type);
    array.element_bytes = described.type == FANIN_FLOAT32   ? 4
                          : described.type == FANIN_FLOAT64 ? 8
                                                            : 1U << ((described.type - FANIN_INT8) % 4);
  } else if (described.type == FANIN_STRINGS) {
    array.element_bytes = sizeof(const char*);
    array.text_at = [](const char* element, std::size_t bytes) {
      const char* text = nullptr;
      std::memcpy(static_cast<void*>(&text), element, bytes);
      return text != nullptr ? std::string_view(text) : std::string_view();
    };
  } else if (described.type == FANIN_BYTES) {
    array.text_at = [](const char* element, std::size_t bytes) {
      const std::string_view field(element, bytes);
      return field.substr(0, field.find_last_not_of('\0') + 1);
    };
  } else if (described.type == FANIN_UTF32) {
    array.layout = Array::Layout::utf32;
  } else if (described.type == FANIN_OFFSETS) {
    array.element_bytes = sizeof(std::int64_t);
    array.layout = Array::Layout::offsets;
    array.text = described.text;
  }
  return array;
}

/// What is wrong with it, or null.
const char* fault_of(const fanin_array& array) {
  const bool whole = array.type >= FANIN_INT8 && array.type <= FANIN_UINT64;
  if (array.type < FANIN_INT8 || array.type > FANIN_OFFSETS) return "has no type of an array";
  if (array.rows < 0 || array.components < 0 || array.width < 0) return "has a negative size";
  if (array.rows > 0 && array.data == nullptr) return "has rows, but its data is NULL";
  if (has_fields(array.type) && array.width == 0 && array.rows > 0) return "has fields of text, but no width";
  if (array.type == FANIN_UTF32 && array.width % 4 != 0) return "has a width that is no multiple of 4";
  if (array.type == FANIN_OFFSETS &&
      (array.components != 0 || array.row_stride != 0 || array.text == nullptr))
    return "has offsets, which need their text, and have no components and no stride";
  if (array.fill != nullptr && array.type > FANIN_FLOAT64) return "has text, which takes no fill value";
  if (array.dictionary != nullptr && !whole) return "has a dictionary, but its indices are no integers";
  if (array.dictionary != nullptr &&
      (array.dictionary->components != 0 || array.dictionary->dictionary != nullptr))
    return "has a dictionary that is no plain column";
  return nullptr;
}

Array array_of(const fanin_array& described, const std::string& name) {
  if (const char* fault = fault_of(described))
    throw wrong_call(fmt::format("the array {} {}", in_quotes(name), fault));
  Array array = array_of_type(described);
  const auto element_bytes = static_cast<std::ptrdiff_t>(array.element_bytes);
  array.data = static_cast<const char*>(described.data);
  array.rows = described.rows;
  array.components = described.components;
  array.component_stride = described.component_stride != 0 ? described.component_stride : element_bytes;
  array.row_stride = described.row_stride != 0
                         ? described.row_stride
                         : std::max<std::int64_t>(described.components, 1) * element_bytes;
  array.mask = described.mask;
  if (described.fill != nullptr)
    std::memcpy(array.fill.emplace().data(), described.fill, array.element_bytes);
  if (described.dictionary != nullptr)
    array.dictionary = std::make_shared<Array>(array_of(*described.dictionary, name));
  return array;
}

}  // namespace

NamedArray named_array(const fanin_array& described) {
  const std::string name = given_text(described.name, "an array's name");
  return {name, array_of(described, name), described.units != nullptr ? described.units : "",
          described.calendar != nullptr ? described.calendar : ""};
}

std::vector<NamedArray> named_arrays(const fanin_array* described, std::size_t count) {
  std::vector<NamedArray> arrays;
  for (std::size_t i = 0; i < count; ++i)
    arrays.push_back(named_array((&given(described, "the list of arrays"))[i]));
  return arrays;
}

}  // namespace fanin::bindings
