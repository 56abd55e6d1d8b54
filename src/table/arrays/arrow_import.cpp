#include "table/arrays/arrow_import.hpp"

#include <fmt/format.h>

#include <cstdio>
#include <deque>

#include "io/iso_times.hpp"
#include "table/arrays/arrow_formats.hpp"

namespace fanin::table {
namespace {

/// An `ArrowSchema` or an `ArrowArray`, which is released in the end.
template <class Struct>
struct Owned : Struct {
  Owned() : Struct{} {}
  Owned(const Owned&) = delete;
  Owned& operator=(const Owned&) = delete;
  ~Owned() {
    if (this->release != nullptr) this->release(this);
  }
};

std::string metadata_value(const ArrowSchema& field, std::string_view key) {
  const char* at = field.metadata;
  const auto number = [&] { return detail::load<std::int32_t>(std::exchange(at, at + 4)); };
  const auto text = [&] {
    const std::size_t size = number();
    return std::string_view(std::exchange(at, at + size), size);
  };
  for (std::int32_t pairs = at != nullptr ? number() : 0; pairs > 0; --pairs) {
    const bool found = text() == key;
    if (const std::string_view value = text(); found) return std::string(value);
  }
  return {};
}

void set_elements(Array& array, ColumnType type, std::size_t bytes,
                  Array::Layout layout = Array::Layout::plain) {
  array.type = type;
  array.element_bytes = bytes;
  array.row_stride = array.component_stride = static_cast<std::ptrdiff_t>(bytes);
  array.layout = layout;
}

/// Dates and timestamps count from 1970, and durations and times of day from zero.
bool describe_time(std::string_view format, NamedArray& column) {
  if (format.size() < 3 || format[0] != 't' || format[1] == 'i') return false;
  const auto* unit = std::ranges::find(arrow_time_units, format[2], &ArrowTimeUnit::letter);
  const bool counts_days = unit == arrow_time_units.end();
  if (format[1] == 'd' || format[1] == 's') {
    const bool has_zone = format.size() > 4;  // Its times are in UTC then.
    column.units = io::IsoUnits{counts_days ? io::IsoUnits::day_ns : unit->step_ns, has_zone}.text();
    column.calendar = io::iso_calendar;
  } else if (counts_days) {
    return false;
  } else {
    column.units = unit->name;
  }
  const bool narrow = format == "tdD" || format == "tts" || format == "ttm";
  set_elements(column.array, narrow ? ColumnType::int32 : ColumnType::int64, narrow ? 4 : 8);
  return true;
}

/// Sets the type and the layout, or returns false.
bool describe_elements(const char* format, NamedArray& column) {
  using Layout = Array::Layout;
  Array& array = column.array;
  const std::string_view name = format;
  const auto* number = std::ranges::find(arrow_numbers, format[0], &ArrowNumber::letter);
  int precision = 0;
  int size = 128;
  if (name.size() == 1 && number != arrow_numbers.end()) {
    set_elements(array, number->type, number->bytes);
  } else if (name == "b") {
    set_elements(array, ColumnType::uint8, 0, Layout::bits);
  } else if (name == "e") {
    set_elements(array, ColumnType::float32, 2, Layout::half_float);
  } else if (name == "u" || name == "z" || name == "U" || name == "Z") {
    set_elements(array, ColumnType::text, name == "u" || name == "z" ? 4 : 8, Layout::offsets);
  } else if (name == "vu" || name == "vz") {
    set_elements(array, ColumnType::text, 16, Layout::views);
  } else if (name == "n") {
    set_elements(array, ColumnType::float64, 0);
  } else if (std::sscanf(format, "w:%d", &size) == 1) {
    set_elements(array, ColumnType::text, size);
    array.text_at = [](const char* element, std::size_t bytes) { return std::string_view(element, bytes); };
  } else if (std::sscanf(format, "d:%d,%d,%d", &precision, &array.decimals, &size) >= 2 && size <= 128) {
    set_elements(array, array.decimals == 0 ? ColumnType::number : ColumnType::float64, size / 8,
                 Layout::scaled);
  } else {
    return describe_time(name, column);
  }
  return true;
}

/// Turns fields into arrays, and keeps what those point to.
class Importer {
 public:
  ArrowArray& new_batch() { return batches_.emplace_back(); }

  /// The columns of a struct. Without `data`, they have no rows.
  std::vector<NamedArray> columns(const ArrowSchema& schema, const ArrowArray* data) {
    std::vector<NamedArray> found;
    for (std::int64_t i = 0; i < schema.n_children; ++i) {
      const ArrowSchema& field = *schema.children[i];
      found.push_back(
          column(field, field.name != nullptr ? field.name : "",
                 data != nullptr ? Slice{data->children[i], data->offset, data->length} : Slice{}));
      if (data != nullptr) mask_by_parent(found.back().array, *data, data->offset);
    }
    return found;
  }

 private:
  struct Slice {
    const ArrowArray* data = nullptr;
    std::int64_t first = 0;  ///< Beside the offset that `data` has itself.
    std::int64_t rows = 0;
  };

  NamedArray column(const ArrowSchema& field, const std::string& name, Slice slice) {
    if (int width = 0; std::sscanf(field.format, "+w:%d", &width) == 1 && width > 0)
      return matrix(field, name, slice, width);
    NamedArray result{name, {}, metadata_value(field, "units"), metadata_value(field, "calendar")};
    if (!describe_elements(field.format, result)) throw refusal(field, name);
    if (slice.rows > 0) point_to(result.array, slice);
    if (field.dictionary != nullptr) {
      const ArrowArray* entries = slice.rows > 0 ? slice.data->dictionary : nullptr;
      NamedArray values =
          column(*field.dictionary, name, {entries, 0, entries != nullptr ? entries->length : 0});
      if (values.array.components > 0 || values.array.dictionary) throw refusal(*field.dictionary, name);
      result.array.dictionary = std::make_shared<Array>(std::move(values.array));
      if (!values.units.empty())
        std::tie(result.units, result.calendar) = std::tie(values.units, values.calendar);
    }
    return result;
  }

  /// Lists of one length are an N x k column.
  NamedArray matrix(const ArrowSchema& field, const std::string& name, Slice slice, std::int64_t width) {
    const std::int64_t first = slice.rows > 0 ? slice.data->offset + slice.first : 0;
    NamedArray result =
        column(*field.children[0], name,
               slice.rows > 0 ? Slice{slice.data->children[0], first * width, slice.rows * width} : Slice{});
    Array& array = result.array;
    if (array.components > 0 || array.type == ColumnType::text || array.layout == Array::Layout::bits)
      throw refusal(field, name);
    if (array.valid_bits != nullptr) {
      mask_rows(array, array.valid_bits, array.first_bit);
      array.valid_bits = nullptr;
    }
    array.rows = slice.rows;
    array.components = width;
    array.row_stride *= width;
    if (slice.rows > 0) mask_by_parent(array, *slice.data, first);
    if (result.units.empty()) result.units = metadata_value(field, "units");
    return result;
  }

  static void point_to(Array& array, Slice slice) {
    const ArrowArray& data = *slice.data;
    array.rows = slice.rows;
    if (array.element_bytes == 0 &&
        array.type == ColumnType::float64) {  // Arrow's type of nulls has no buffers.
      static constexpr double nan = std::numeric_limits<double>::quiet_NaN();
      array.data = reinterpret_cast<const char*>(&nan);
      return;
    }
    array.first_bit = data.offset + slice.first;
    array.data = static_cast<const char*>(data.buffers[1]) + array.first_bit * array.element_bytes;
    if (data.null_count != 0) array.valid_bits = static_cast<const std::uint8_t*>(data.buffers[0]);
    if (array.layout == Array::Layout::offsets) array.text = static_cast<const char*>(data.buffers[2]);
    if (array.layout == Array::Layout::views) {
      array.buffers = data.buffers + 2;
      array.buffer_bytes = static_cast<const std::int64_t*>(data.buffers[data.n_buffers - 1]);
    }
  }

  /// A null struct or list makes all of its members missing.
  void mask_by_parent(Array& array, const ArrowArray& parent, std::size_t first_bit) {
    if (parent.null_count != 0 && parent.buffers[0] != nullptr)
      mask_rows(array, static_cast<const std::uint8_t*>(parent.buffers[0]), first_bit);
  }

  void mask_rows(Array& array, const std::uint8_t* valid_bits, std::size_t first_bit) {
    const std::size_t width = std::max<std::size_t>(array.components, 1);
    std::vector<std::uint8_t>& mask = masks_.emplace_back(array.rows * width);
    for (std::size_t i = 0; i < mask.size(); ++i) {
      const std::size_t bit = first_bit + i / width;
      const bool valid = ((valid_bits[bit / 8] >> (bit % 8)) & 1U) != 0;
      mask[i] = !valid || (array.mask != nullptr && array.mask[i] != 0) ? 1 : 0;
    }
    array.mask = mask.data();
  }

  static Error refusal(const ArrowSchema& field, const std::string& name) {
    return detail::usage_error(fmt::format(
        "from_arrow: the column {} has Arrow's format {}, but a column holds numbers, text, times "
        "or lists of k numbers: leave it out",
        detail::in_quotes(name), detail::in_quotes(field.format)));
  }

  std::deque<Owned<ArrowArray>> batches_;
  std::deque<std::vector<std::uint8_t>> masks_;
};

}  // namespace

ArrayRows import_arrow(ArrowStream stream) {
  ArrowArrayStream* source = stream.get();
  if (source->release == nullptr) throw detail::usage_error("from_arrow: the stream has been used already");
  const auto require = [source](int status) {
    if (status == 0) return;
    const char* message = source->get_last_error(source);
    throw Error(fmt::format("from_arrow: the stream failed: {}",
                            message != nullptr ? message : std::strerror(status)));
  };
  Owned<ArrowSchema> schema;
  require(source->get_schema(source, &schema));
  if (std::string_view(schema.format) != "+s")
    throw detail::usage_error("from_arrow needs a stream of named columns, and this one is a single column");
  const auto importer = std::make_shared<Importer>();
  ArrayRows rows{.columns = importer->columns(schema, nullptr), .owner = importer};
  for (;;) {
    ArrowArray& batch = importer->new_batch();
    require(source->get_next(source, &batch));
    if (batch.release == nullptr) return rows;
    rows.chunks.push_back(importer->columns(schema, &batch));
  }
}

}  // namespace fanin::table
