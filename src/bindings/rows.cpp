// Copies collected rows into the caller's arrays.

#include <fmt/format.h>

#include <cmath>
#include <cstring>
#include <limits>

#include "bindings/arrays.hpp"
#include "fanin/wording.hpp"

namespace fanin::bindings {
namespace {

/// One component of the caller's array.
struct Destination {
  const Array& array;
  std::size_t component;
  const std::string& name;

  char* element(std::size_t row) const {
    return const_cast<char*>(array.data) + static_cast<std::ptrdiff_t>(row) * array.row_stride +
           static_cast<std::ptrdiff_t>(component) * array.component_stride;
  }
  void mark(std::size_t row, bool missing) const {
    if (array.mask == nullptr) return;
    const_cast<std::uint8_t*>(array.mask)[row * std::max<std::size_t>(array.components, 1) + component] =
        missing ? 1 : 0;
  }
};

template <class T>
void copy_numbers(const CollectedTable& rows, const Destination& into) {
  T fill = std::numeric_limits<T>::quiet_NaN();
  if (into.array.fill) std::memcpy(&fill, into.array.fill->data(), sizeof fill);
  // A missing float is NaN, which is faster to pass than an empty `optional`.
  using Value = std::conditional_t<std::integral<T>, std::optional<T>, T>;
  const std::vector<Value> values = rows.column<Value>(into.name);
  const auto is_missing = [](const Value& value) {
    if constexpr (std::integral<T>)
      return !value.has_value();
    else
      return std::isnan(value);
  };
  if (std::integral<T> && !into.array.fill && into.array.mask == nullptr &&
      std::ranges::any_of(values, is_missing)) {
    throw Error(fmt::format("the column {} has a missing value, which an integer cannot hold without a fill "
                            "value or a mask",
                            in_quotes(into.name)),
                Error::Kind::input);
  }
  char* first = into.element(0);
  const std::ptrdiff_t stride = into.array.row_stride;
  std::ptrdiff_t offset = 0;
  for (const Value& value : values)
    detail::store(first + std::exchange(offset, offset + stride),
                  is_missing(value) ? fill : *std::optional<T>(value));
  for (std::size_t row = 0; into.array.mask != nullptr && row < values.size(); ++row)
    into.mark(row, is_missing(values[row]));
}

void copy_texts(const CollectedTable& rows, const Destination& into, char padding) {
  const std::size_t width = into.array.element_bytes;
  std::size_t row = 0;
  for (const std::string& text : rows.column<std::string>(into.name)) {
    if (text.size() + (padding == '\0' ? 1 : 0) > width) {
      throw wrong_call(fmt::format("the column {} has {}, which does not fit in a field of {}",
                                   in_quotes(into.name), in_quotes(text), counted(width, "byte")));
    }
    std::fill_n(std::ranges::copy(text, into.element(row)).out, width - text.size(), padding);
    into.mark(row++, text.empty());
  }
}

void copy_column(const CollectedTable& rows, std::int32_t type, const Destination& into) {
  switch (type) {
    case FANIN_INT8: return copy_numbers<std::int8_t>(rows, into);
    case FANIN_INT16: return copy_numbers<std::int16_t>(rows, into);
    case FANIN_INT32: return copy_numbers<std::int32_t>(rows, into);
    case FANIN_INT64: return copy_numbers<std::int64_t>(rows, into);
    case FANIN_UINT8: return copy_numbers<std::uint8_t>(rows, into);
    case FANIN_UINT16: return copy_numbers<std::uint16_t>(rows, into);
    case FANIN_UINT32: return copy_numbers<std::uint32_t>(rows, into);
    case FANIN_UINT64: return copy_numbers<std::uint64_t>(rows, into);
    case FANIN_FLOAT32: return copy_numbers<float>(rows, into);
    case FANIN_FLOAT64: return copy_numbers<double>(rows, into);
    case FANIN_TEXT: return copy_texts(rows, into, ' ');
    case FANIN_BYTES: return copy_texts(rows, into, '\0');
    default: throw wrong_call("a column is read as numbers, FANIN_TEXT or FANIN_BYTES");
  }
}

const CollectedTable& collected(const fanin_rows* handle) {
  const std::optional<CollectedTable>& rows = given(handle, "the handle of the rows").rows;
  if (!rows) throw wrong_call("a schema has no values: collect the table");
  return *rows;
}

}  // namespace

SchemaTexts::SchemaTexts(Schema columns) : schema(std::move(columns)) {
  for (const ColumnSchema& column : schema) {
    std::vector<const char*>& names = dimensions.emplace_back();
    for (const std::string& name : column.dimensions) names.push_back(name.c_str());
    names.push_back(nullptr);
  }
}

}  // namespace fanin::bindings

using namespace fanin::bindings;

int64_t fanin_rows_size(const fanin_rows* rows) {
  return rows != nullptr && rows->rows ? static_cast<int64_t>(rows->rows->size()) : 0;
}

int64_t fanin_rows_column_count(const fanin_rows* rows) {
  return rows != nullptr ? std::ssize(rows->columns.schema) : 0;
}

fanin_status fanin_rows_column(const fanin_rows* rows, int64_t index, fanin_column* column) {
  return guarded(as_c_option, [&] {
    const SchemaTexts& texts = given(rows, "the handle of the rows").columns;
    if (index < 0 || index >= std::ssize(texts.schema))
      throw wrong_call(fmt::format("there is no column {}, of {} from 0", index, texts.schema.size()));
    const fanin::ColumnSchema& found = texts.schema[index];
    given(column, "the place for the result") = {found.name.c_str(), static_cast<int32_t>(found.type),
                                                 found.units.c_str(), found.calendar.c_str(),
                                                 texts.dimensions[index].data()};
  });
}

fanin_status fanin_rows_text_width(const fanin_rows* rows, const char* name, int64_t* width) {
  return guarded(as_c_option, [&] {
    int64_t& longest = given(width, "the place for the result") = 0;
    for (const std::string& text : collected(rows).column<std::string>(given_text(name, "the name")))
      longest = std::max<int64_t>(longest, std::ssize(text));
  });
}

fanin_status fanin_rows_read(const fanin_rows* rows, const fanin_array* into) {
  return guarded(as_c_option, [&] {
    const fanin::NamedArray named = named_array(given(into, "the array"));
    const fanin::Array& array = named.array;
    if (array.rows < collected(rows).size()) {
      throw wrong_call(fmt::format("the array {} has room for {}, but there are {}",
                                   fanin::in_quotes(named.name), fanin::counted(array.rows, "row"),
                                   collected(rows).size()));
    }
    if (array.components == 0) copy_column(collected(rows), into->type, {array, 0, named.name});
    for (std::size_t i = 0; i < array.components; ++i)
      copy_column(collected(rows), into->type, {array, i, fmt::format("{}[{}]", named.name, i)});
  });
}

void fanin_rows_free(fanin_rows* rows) { delete rows; }
