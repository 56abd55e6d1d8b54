#pragma once

#include <bit>
#include <span>
#include <vector>

#include "fanin/detail/base/block_store.hpp"
#include "fanin/detail/base/hash.hpp"
#include "fanin/detail/io/column.hpp"

namespace fanin::table {

/// Any value of a table in 16 bytes, so that keys of all types hash, compare and travel alike, and without
/// branches. The last byte is a tag: a type in its high half and the number of leading bytes in use in its
/// low half. Text of more than 15 bytes and wide integers are pointed to instead.
struct PackedValue : detail::ShortBytes {
  enum Type : unsigned { text, integer, real, missing, float32, far_text = 14, far_wide = 15 };

  static PackedValue of_text(std::string_view padded) {
    if (padded.size() > capacity) [[unlikely]] {
      return far(far_text, padded.data(), padded.size());
    }
    return {load_padded(padded.data(), padded.size()).tagged(padded.size())};
  }
  static PackedValue of_integer(std::int64_t number) {
    const std::uint64_t zigzag =
        static_cast<std::uint64_t>(number) << 1 ^ static_cast<std::uint64_t>(number >> 63);
    return with_tag(integer, zigzag, (71 - std::countl_zero(zigzag | 1)) / 8);
  }
  static PackedValue of_real(double number) {
    return with_tag(real, std::bit_cast<std::uint64_t>(number), 8);
  }
  /// A value of a float32 column. NaN stands for a missing one.
  static PackedValue of_float32(double number) {
    return with_tag(float32, std::bit_cast<std::uint32_t>(static_cast<float>(number)), 4);
  }
  static PackedValue of_missing() { return with_tag(missing, 0, 0); }
  static PackedValue far(Type type, const void* bytes, std::size_t size) {
    return {{reinterpret_cast<std::uintptr_t>(bytes), std::uint64_t{type} << 60 | size}};
  }

  Type type() const { return static_cast<Type>(high >> 60); }
  bool is_far() const { return type() >= far_text; }
  std::size_t near_size() const { return high >> 56 & 15; }
  std::string_view far_bytes() const {
    return {reinterpret_cast<const char*>(low), high << 8 >> 8};  // NOLINT(performance-no-int-to-ptr)
  }
  /// Empty unless it is text.
  std::string_view as_text() const {
    if (type() == far_text) return far_bytes();
    return {reinterpret_cast<const char*>(this), type() == text ? near_size() : 0};
  }
  std::int64_t as_integer() const { return static_cast<std::int64_t>(low >> 1 ^ -(low & 1)); }

  /// For a wide integer that a float holds exactly, that float. Otherwise the value itself.
  PackedValue by_value() const {
    if (type() != far_wide) return *this;
    const auto whole = detail::load<io::Int128>(far_bytes().data());
    const auto near = static_cast<double>(whole);
    return near < 0x1p127 && static_cast<io::Int128>(near) == whole ? of_real(near) : *this;
  }

  bool same(const PackedValue& other) const {
    return high == other.high &&
           (low == other.low || (is_far() && detail::same_long_bytes(far_bytes(), other.far_bytes().data())));
  }

 private:
  static PackedValue with_tag(Type type, std::uint64_t bytes, std::uint64_t size) {
    return {{bytes, (type << 4 | size) << 56}};
  }
};

/// How the values of a column are to be compared.
enum class Equality {
  none,       ///< They are not: each keeps its type.
  as_stored,  ///< The same, and the values of a float32 column stay float32.
  as_key,     ///< 2.0 is 2, -0.0 is 0, and a missing value is the empty text.
  by_value,   ///< As a key, and a wide integer becomes the float that has its value, if there is one.
};

PackedValue packed_at(const io::Column& column, std::size_t row, Equality equality);

/// Whether values are stored as 1 + `near_size` bytes, or with a length of four bytes, is in their first
/// byte.
inline std::size_t encoded_size(std::span<const PackedValue> values) {
  std::size_t size = values.size();
  for (const PackedValue& value : values)
    size += value.is_far() ? sizeof(std::uint32_t) + value.far_bytes().size() : value.near_size();
  return size;
}

/// May write 16 bytes past the end, which it returns.
inline char* encode_values(std::span<const PackedValue> values, char* at) {
  for (const PackedValue& value : values) {
    *at++ = static_cast<char>(value.high >> 56);
    if (value.is_far()) [[unlikely]] {
      const std::string_view bytes = value.far_bytes();
      detail::store(at, static_cast<std::uint32_t>(bytes.size()));
      at = std::copy(bytes.begin(), bytes.end(), at + sizeof(std::uint32_t));
    } else {
      detail::store(at, value);
      at += value.near_size();
    }
  }
  return at;
}

/// A batch of rows of values. Far values point into what they were made from.
class PackedRows {
 public:
  explicit PackedRows(std::size_t width) : width_(width), packed_(width * detail::batch_rows + 2) {}

  std::size_t width() const { return width_; }
  const PackedValue* row(std::size_t index) const { return packed_.data() + index * width_; }
  PackedValue& at(std::size_t row, std::size_t column) { return packed_[row * width_ + column]; }

  void set_column(std::size_t index, const io::Column& column, std::size_t rows, Equality equality);
  /// Adds a row's encoded values to a list, as one record.
  void append_to(detail::BlockStore& store, std::size_t list, std::size_t index) const {
    const std::span values(row(index), width_);
    encode_values(values, store.append(list, encoded_size(values)));
  }
  /// Reads `count` encoded values into the start of a row, and returns where they end.
  const char* decode(std::size_t index, const char* at, std::size_t count) {
    for (PackedValue& value : std::span(packed_).subspan(index * width_, count)) {
      const auto tag = static_cast<unsigned char>(*at++);
      if (tag >> 4 >= PackedValue::far_text) [[unlikely]] {
        const auto size = detail::load<std::uint32_t>(at);
        value = PackedValue::far(static_cast<PackedValue::Type>(tag >> 4), at + sizeof size, size);
        at += sizeof size + size;
      } else {
        value = {PackedValue::load_padded(at, tag & 15U).tagged(tag)};
        at += tag & 15U;
      }
    }
    return at;
  }

 private:
  std::size_t width_;
  std::vector<PackedValue> packed_;
};

/// Turns every `stride`th value back into a column, whose text points into the values. Empty text is missing.
/// Returns how many of them have the type `float32`.
std::size_t unpack_column(const PackedValue* values, std::size_t stride, std::size_t rows,
                          io::ColumnBuffer& column);

}  // namespace fanin::table
