#include <algorithm>

#include "io/encoding/entries.hpp"
#include "io/parquet/column_reader.hpp"

namespace fanin::io::parquet {
namespace {

/// Expands dense values to the slots that are `defined`, and fills the others with `null`. It reads one value
/// past the end.
template <class T>
void spread(const void* values, const std::uint8_t* defined, std::size_t slots, T null, T* into) {
  const char* next = static_cast<const char*>(values);
  for (std::size_t slot = 0; slot < slots; ++slot) {
    const std::array choices{null, detail::load<T>(next)};  // Without a branch to mispredict.
    into[slot] = choices[defined[slot]];
    next += defined[slot] * sizeof(T);
  }
}

template <class T>
void pick(const char* entries, std::span<const std::uint32_t> codes, char* into) {
  const std::size_t count = codes.size();
#pragma GCC unroll 4
  for (std::size_t i = 0; i < count; ++i)
    detail::store(into + i * sizeof(T), detail::load<T>(entries + codes[i] * sizeof(T)));
}

class FlatReader final : public ColumnReader {
 public:
  FlatReader(const Leaf& leaf, Conversion conversion, Room& room)
      : leaf_(leaf),
        room_(room),
        chunk_(leaf, room),
        converter_(leaf, conversion, room),
        dictionary_converter_(leaf, conversion, room) {}

  void start(InputReader& file, const ColumnMetaData& chunk, std::size_t read_bytes) override {
    chunk_.start(file, chunk, read_bytes);
    dictionary_ = {};
    chunk_rows_ = chunk.num_values;
  }
  void skip(std::uint64_t rows) override { chunk_.skip(rows); }
  std::size_t ready() override { return chunk_.ready(); }

  std::span<const Column> read(std::size_t rows) override {
    Slots slots = chunk_.read(rows);
    if (slots.codes != nullptr && !slots.has_one_code && is_faster_flat()) look_up_codes(slots);
    if (slots.values.count == 0) {
      column_ = {.encoding = Encoding::constant};
    } else if (slots.codes != nullptr) {
      column_ = coded(slots);
    } else if (slots.definitions == nullptr) {
      column_ = converter_.convert(slots.values, nullptr);
    } else {
      const std::uint8_t* const defined = flags_of(slots);
      column_ = converter_.convert(with_gaps(slots.values, defined, rows), defined);
    }
    return {&column_, 1};
  }

 private:
  /// A dictionary saves little work if few rows share each entry, and it hides that integers lie in a narrow
  /// range.
  bool is_faster_flat() const {
    constexpr std::uint64_t least_rows_per_entry = 4;
    const bool is_number = leaf_.meaning == Meaning::integer || leaf_.meaning == Meaning::unsigned_integer ||
                           leaf_.meaning == Meaning::real;
    return is_number && chunk_.dictionary().count * least_rows_per_entry > chunk_rows_;
  }

  void look_up_codes(Slots& slots) {
    const StoredValues& entries = chunk_.dictionary();
    char* const bytes = room_.resize(looked_up_, slots.values.count * entries.width);
    const auto look_up = entries.width == sizeof(std::uint64_t) ? pick<std::uint64_t> : pick<std::uint32_t>;
    look_up(entries.fixed, {std::exchange(slots.codes, nullptr), slots.values.count}, bytes);
    slots.values.fixed = bytes;
  }

  const std::uint8_t* flags_of(const Slots& slots) {
    auto* const defined = room_.resize_for<std::uint8_t>(flags_, slots.count);
    const std::uint32_t* const levels = slots.definitions;
    const std::uint32_t level = leaf_.max_definition;
    const std::size_t count = slots.count;
#pragma omp simd
    for (std::size_t i = 0; i < count; ++i) defined[i] = levels[i] == level ? 1 : 0;
    return defined;
  }

  StoredValues with_gaps(const StoredValues& values, const std::uint8_t* defined, std::size_t slots) {
    const std::size_t width = values.width;
    if (width == 0) {
      auto* const arrays = room_.resize_for<std::string_view>(spread_, slots);
      spread(values.arrays, defined, slots, values.arrays[0].substr(0, 0), arrays);
      return {.count = slots, .arrays = arrays};
    }
    char* const bytes = room_.resize(spread_, slots * width);
    if (width == sizeof(std::uint64_t)) {
      spread(values.fixed, defined, slots, std::uint64_t{0}, reinterpret_cast<std::uint64_t*>(bytes));
    } else if (width == sizeof(std::uint32_t)) {
      spread(values.fixed, defined, slots, std::uint32_t{0}, reinterpret_cast<std::uint32_t*>(bytes));
    } else {
      std::fill_n(bytes, slots * width, '\0');
      for (std::size_t slot = 0, next = 0; slot < slots; ++slot) {
        if (defined[slot] != 0) values[next++].copy(bytes + slot * width, width);
      }
    }
    return {slots, width, bytes};
  }

  /// The entry for null is added once a chunk needs it, since columns without missing values are faster.
  void convert_dictionary(bool with_null) {
    StoredValues entries = chunk_.dictionary();
    std::uint8_t* defined = nullptr;
    if (with_null) {
      defined = room_.resize_for<std::uint8_t>(flags_, entries.count + 1);
      *std::fill_n(defined, entries.count++, 1) = 0;
    }
    dictionary_ = dictionary_converter_.convert(entries, defined);
    dictionary_.encoding = Encoding::dictionary;
    dictionary_.dictionary_size = entries.count;
    dictionary_.stamp = new_stamp();
  }

  Column coded(const Slots& slots) {
    const bool has_nulls = slots.definitions != nullptr;
    const auto null_code = static_cast<std::uint32_t>(chunk_.dictionary().count);
    if (dictionary_.dictionary_size < null_code + (has_nulls ? 1 : 0)) convert_dictionary(has_nulls);
    Column column = dictionary_;
    column.codes = slots.codes;
    if (slots.has_one_code) {
      column = entries_of(column, slots.codes[0]);
      column.encoding = Encoding::constant;
      column.stamp = 0;
    } else if (has_nulls) {
      auto* const codes = room_.resize_for<std::uint32_t>(spread_, slots.count);
      spread(slots.codes, flags_of(slots), slots.count, null_code, codes);
      column.codes = codes;
    }
    return column;
  }

  const Leaf& leaf_;
  Room& room_;
  ChunkReader chunk_;
  Converter converter_;
  Converter dictionary_converter_;
  Column dictionary_;
  Column column_;
  std::uint64_t chunk_rows_ = 0;
  detail::ByteBuffer flags_, spread_, looked_up_;
};

}  // namespace

std::unique_ptr<ColumnReader> flat_reader(const Leaf& leaf, Conversion conversion, Room& room) {
  return std::make_unique<FlatReader>(leaf, conversion, room);
}

}  // namespace fanin::io::parquet
