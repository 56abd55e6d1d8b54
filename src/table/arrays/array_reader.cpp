#include "table/arrays/array_reader.hpp"

#include <fmt/format.h>

#include <boost/locale/utf.hpp>
#include <charconv>
#include <cmath>

#include "fanin/error.hpp"
#include "io/encoding/entries.hpp"
#include "io/encoding/packed_numbers.hpp"

namespace fanin::table {
namespace {

using detail::load;
using io::Kind;
using Layout = Array::Layout;

template <class T>
T* room_for(detail::ByteBuffer& buffer, std::size_t count) {
  buffer.resize(count * sizeof(T));
  return reinterpret_cast<T*>(buffer.data());
}

template <class Visit>
decltype(auto) with_number_type(ColumnType type, Visit visit) {
  switch (type) {
    case ColumnType::int8: return visit(std::int8_t{});
    case ColumnType::int16: return visit(std::int16_t{});
    case ColumnType::int32: return visit(std::int32_t{});
    case ColumnType::int64: return visit(std::int64_t{});
    case ColumnType::uint8: return visit(std::uint8_t{});
    case ColumnType::uint16: return visit(std::uint16_t{});
    case ColumnType::uint32: return visit(std::uint32_t{});
    case ColumnType::uint64: return visit(std::uint64_t{});
    case ColumnType::float32: return visit(float{});
    default: return visit(double{});
  }
}

auto memory_of(const Array& array) {
  return std::tuple(array.data, array.rows, array.text, array.valid_bits, array.first_bit, array.buffers);
}

bool bit_at(const void* bits, std::size_t index) {
  return ((static_cast<const std::uint8_t*>(bits)[index / 8] >> (index % 8)) & 1U) != 0;
}

io::Int128 signed_integer(const char* element, std::size_t bytes) {
  if (bytes == sizeof(io::Int128)) return load<io::Int128>(element);
  return bytes == sizeof(std::int64_t) ? load<std::int64_t>(element) : load<std::int32_t>(element);
}

/// The double nearest to `digits` * 10^-`decimals`.
double scaled_real(io::Int128 digits, int decimals) {
  constexpr std::int64_t exact = std::int64_t{1} << 53;
  if (digits > -exact && digits < exact && decimals > 0 && decimals <= 22)  // Both operands are exact.
    return static_cast<double>(static_cast<std::int64_t>(digits)) / std::pow(10.0, decimals);
  const std::string text = fmt::format("{}e{}", digits, -decimals);
  double real = 0;
  std::from_chars(text.data(), text.data() + text.size(), real);
  return real;
}

double half_float(std::uint16_t bits) {
  const int exponent = (bits >> 10) & 31;
  const int fraction = bits & 1023;
  double size = exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(fraction + 1024, exponent - 25);
  if (exponent == 31) size = fraction == 0 ? HUGE_VAL : std::nan("");
  return (bits & 0x8000) != 0 ? -size : size;
}

/// The surrogates by which Python stands for bytes that are not UTF-8 become those bytes again.
void utf8_of_utf32(const char* field, std::size_t bytes, std::string& text) {
  while (bytes > 0 && load<char32_t>(field + bytes - 4) == 0) bytes -= 4;
  text.clear();
  for (std::size_t at = 0; at < bytes; at += 4) {
    const std::uint32_t point = load<char32_t>(field + at);
    if (point < 0x80 || (point >= 0xdc80 && point <= 0xdcff)) {
      text += static_cast<char>(point);
    } else {
      boost::locale::utf::utf_traits<char>::encode(point, std::back_inserter(text));
    }
  }
}

struct FoundText {
  std::string_view text;
  const char* readable_end = nullptr;
};

}  // namespace

void ArrayReader::start(const std::string& name, const Array& array, std::size_t component,
                        bool memory_is_kept) {
  const bool has_same_entries = memory_is_kept && array.dictionary && array_ != nullptr &&
                                array_->dictionary &&
                                memory_of(*array.dictionary) == memory_of(*array_->dictionary);
  name_ = name;
  array_ = &array;
  component_ = component;
  data_ = array.data + static_cast<std::ptrdiff_t>(component) * array.component_stride;
  if (array.dictionary && !has_same_entries) read_dictionary();
}

io::Column ArrayReader::read(std::size_t first_row, std::size_t rows) {
  find_absent(first_row, rows);
  if (array_->type == ColumnType::text) return read_texts(first_row, rows);
  if (array_->layout != Layout::plain) return unpack(first_row, rows);
  return with_number_type(array_->type, [&]<class T>(T /*type*/) {
    const T* elements = in_a_row<T>(first_row, rows);
    if constexpr (std::integral<T>) {
      if (array_->dictionary) return coded(elements, rows);
    }
    return numbers(elements, rows);
  });
}

void ArrayReader::find_absent(std::size_t first_row, std::size_t rows) {
  const Array& array = *array_;
  absent_ = nullptr;
  if (array.mask == nullptr && array.valid_bits == nullptr && !array.fill) return;
  auto* absent = room_for<std::uint8_t>(absent_bytes_, rows);
  std::fill_n(absent, rows, 0);
  const std::size_t width = std::max<std::size_t>(array.components, 1);
  if (const std::uint8_t* mask = array.mask) {
    for (std::size_t row = 0; row < rows; ++row)
      absent[row] = mask[(first_row + row) * width + component_] != 0 ? 1 : 0;
  }
  if (const std::uint8_t* bits = array.valid_bits) {
    const std::size_t first_bit = array.first_bit + first_row;
    for (std::size_t row = 0; row < rows; ++row) absent[row] |= bit_at(bits, first_bit + row) ? 0 : 1;
  }
  if (array.fill) {
    with_number_type(array.type, [&]<class T>(T /*type*/) {
      const T* elements = in_a_row<T>(first_row, rows);
      const auto fill = load<T>(array.fill->data());
#pragma omp simd
      for (std::size_t row = 0; row < rows; ++row) absent[row] |= elements[row] == fill ? 1 : 0;
    });
  }
  if (std::memchr(absent, 1, rows) != nullptr) absent_ = absent;
}

template <class T>
const T* ArrayReader::in_a_row(std::size_t first_row, std::size_t rows) {
  const char* first = element(first_row);
  const std::ptrdiff_t stride = array_->row_stride;
  if (stride == sizeof(T) && reinterpret_cast<std::uintptr_t>(first) % sizeof(T) == 0)
    return reinterpret_cast<const T*>(first);
  T* copies = room_for<T>(elements_, rows);
#pragma GCC unroll 4
  for (std::size_t row = 0; row < rows; ++row)
    copies[row] = load<T>(first + static_cast<std::ptrdiff_t>(row) * stride);
  return copies;
}

template <class T>
io::Column ArrayReader::numbers(const T* elements, std::size_t rows) {
  const std::uint8_t* absent = absent_;
  if constexpr (std::floating_point<T>) {
    if (absent == nullptr) return io::float_column(elements, rows);
    T* blanked = room_for<T>(results_, rows);
    for (std::size_t row = 0; row < rows; ++row)
      blanked[row] = absent[row] != 0 ? std::numeric_limits<T>::quiet_NaN() : elements[row];
    return io::float_column(blanked, rows);
  } else {
    io::Column column{.present = bit(Kind::integer)};
    if constexpr (sizeof(T) < sizeof(io::Number)) {
      column = io::packed_column(elements, false);
    } else {
      T all_bits = 0;
      if constexpr (std::is_unsigned_v<T>) {
#pragma omp simd reduction(| : all_bits)
        for (std::size_t row = 0; row < rows; ++row) all_bits |= elements[row];
      }
      if (all_bits >> 63 != 0) return wholes(rows, [elements](std::size_t row) { return elements[row]; });
      column.numbers = reinterpret_cast<const io::Number*>(elements);
    }
    if (absent == nullptr) return column;
    Kind* kinds = room_for<Kind>(kinds_, rows);
#pragma omp simd
    for (std::size_t row = 0; row < rows; ++row)
      kinds[row] = absent[row] != 0 ? Kind::missing : Kind::integer;
    column.kinds = kinds;
    column.present |= bit(Kind::missing);
    return column;
  }
}

template <class Whole>
io::Column ArrayReader::wholes(std::size_t rows, Whole whole) {
  auto* kinds = room_for<Kind>(kinds_, rows);
  auto* integers = room_for<io::Number>(results_, rows);
  auto* wides = room_for<io::Int128>(wides_, rows);
  unsigned present = 0;
  for (std::size_t row = 0; row < rows; ++row) {
    wides[row] = whole(row);
    integers[row].integer = static_cast<std::int64_t>(wides[row]);
    kinds[row] = is_absent(row)                        ? Kind::missing
                 : integers[row].integer == wides[row] ? Kind::integer
                                                       : Kind::wide;
    present |= bit(kinds[row]);
  }
  return {.present = present, .kinds = kinds, .numbers = integers, .wides = wides};
}

io::Column ArrayReader::unpack(std::size_t first_row, std::size_t rows) {
  const Array& array = *array_;
  const auto each = [&](auto value) {
    auto* elements = room_for<decltype(value(0))>(elements_, rows);
    for (std::size_t row = 0; row < rows; ++row) elements[row] = value(first_row + row);
    return numbers(elements, rows);
  };
  if (array.layout == Layout::bits)
    return each(
        [&](std::size_t row) { return static_cast<std::uint8_t>(bit_at(data_, array.first_bit + row)); });
  if (array.layout == Layout::half_float)
    return each(
        [&](std::size_t row) { return static_cast<float>(half_float(load<std::uint16_t>(element(row)))); });
  const auto digits = [&](std::size_t row) { return signed_integer(element(row), array.element_bytes); };
  if (array.decimals == 0) return wholes(rows, [&](std::size_t row) { return digits(first_row + row); });
  return each([&](std::size_t row) { return scaled_real(digits(row), array.decimals); });
}

template <class Find>
io::Column ArrayReader::borrow_texts(std::size_t first_row, std::size_t rows, Find find) {
  kept_.clear();
  auto* texts = room_for<std::string_view>(results_, rows);
  const std::uint8_t* absent = absent_;
  std::size_t empty = 0;
  for (std::size_t row = 0; row < rows; ++row) {
    const auto [text, readable_end] =
        absent != nullptr && absent[row] != 0 ? FoundText() : find(first_row + row);
    empty += text.empty() ? 1 : 0;
    const bool padded = reinterpret_cast<std::uintptr_t>(text.data()) + text.size() + detail::padding_bytes <=
                        reinterpret_cast<std::uintptr_t>(readable_end);
    texts[row] = padded ? text : io::keep_text(kept_, text);
  }
  if (empty == 0 || empty == rows)
    return {.present = bit(empty == 0 ? Kind::text : Kind::missing), .texts = texts};
  Kind* kinds = room_for<Kind>(kinds_, rows);
  for (std::size_t row = 0; row < rows; ++row) kinds[row] = texts[row].empty() ? Kind::missing : Kind::text;
  return {.present = bit(Kind::text) | bit(Kind::missing), .kinds = kinds, .texts = texts};
}

io::Column ArrayReader::read_texts(std::size_t first_row, std::size_t rows) {
  const Array& array = *array_;
  const char* lowest = std::min(element(0), element(array.rows - 1));
  const char* end = std::max(element(0), element(array.rows - 1)) + array.element_bytes;
  const auto by_offsets = [&]<class Offset>(Offset /*type*/) {
    const auto offset = [offsets = data_](std::size_t row) {
      return load<Offset>(offsets + row * sizeof(Offset));
    };
    return borrow_texts(first_row, rows,
                        [=, text = array.text, text_end = array.text + offset(array.rows)](std::size_t row) {
                          return FoundText{{text + offset(row), text + offset(row + 1)}, text_end};
                        });
  };
  switch (array.layout) {
    case Layout::offsets:
      return array.element_bytes == sizeof(std::int32_t) ? by_offsets(std::int32_t{})
                                                         : by_offsets(std::int64_t{});
    case Layout::views:
      return borrow_texts(first_row, rows, [&](std::size_t row) {
        // A view has the size, and then up to 12 bytes of text, or else a prefix, a buffer and an offset.
        const char* view = element(row);
        const auto size = load<std::uint32_t>(view);
        if (size <= 12) return FoundText{{view + 4, size}, end};
        const auto index = load<std::int32_t>(view + 8);
        const auto* text = static_cast<const char*>(array.buffers[index]);
        return FoundText{{text + load<std::int32_t>(view + 12), size}, text + array.buffer_bytes[index]};
      });
    case Layout::utf32:
      return borrow_texts(first_row, rows, [&, text = std::string()](std::size_t row) mutable {
        utf8_of_utf32(element(row), array.element_bytes, text);
        return FoundText{text};
      });
    default:
      return borrow_texts(first_row, rows, [&](std::size_t row) {
        const std::string_view text = array.text_at(element(row), array.element_bytes);
        return FoundText{text, std::less<>()(text.data(), lowest) ? nullptr : end};
      });
  }
}

void ArrayReader::read_dictionary() {
  const Array& entries = *array_->dictionary;
  if (entries.rows >= INT32_MAX)
    throw detail::usage_error(
        fmt::format("the dictionary of {} has over 2^31 values", detail::in_quotes(name_)));
  dictionary_.clear();
  if (entries.rows == 0) return;
  ArrayReader reader;
  io::ColumnFlattener flatten;
  reader.start(name_, entries, 0, false);
  for (std::size_t first = 0; first < entries.rows; first += io::batch_rows) {
    const std::size_t rows = std::min(io::batch_rows, entries.rows - first);
    dictionary_.append(flatten(reader.read(first, rows), {}, 0, rows), rows);
  }
}

template <class T>
io::Column ArrayReader::coded(const T* indices, std::size_t rows) {
  using Unsigned = std::make_unsigned_t<T>;
  const std::size_t size = array_->dictionary->rows;
  // As unsigned numbers, negative indices are large too.
  const auto last = static_cast<Unsigned>(std::min<std::uint64_t>(size - 1, std::numeric_limits<T>::max()));
  Unsigned outside = size == 0 ? 1 : 0;
#pragma omp simd reduction(| : outside)
  for (std::size_t row = 0; row < rows; ++row) outside |= static_cast<Unsigned>(indices[row]) > last ? 1 : 0;
  const bool all_present = outside == 0 && absent_ == nullptr;
  if (all_present && sizeof(T) == sizeof(std::uint32_t))
    return dictionary_.dictionary(reinterpret_cast<const std::uint32_t*>(indices));

  auto* codes = room_for<std::uint32_t>(results_, rows);
#pragma omp simd
  for (std::size_t row = 0; row < rows; ++row) codes[row] = static_cast<Unsigned>(indices[row]);
  if (all_present) return dictionary_.dictionary(codes);
  if (dictionary_.size() == size) dictionary_.append(io::Value());  // The entry of missing values.
  for (std::size_t row = 0; row < rows; ++row) {
    if (is_absent(row) || std::cmp_less(indices[row], 0)) {
      codes[row] = size;
    } else if (std::cmp_greater_equal(indices[row], size)) {
      throw detail::usage_error(fmt::format("{} has the index {}, but its dictionary has {} values",
                                            detail::in_quotes(name_), indices[row], size));
    }
  }
  return dictionary_.dictionary(codes);
}

}  // namespace fanin::table
