#include "io/parquet/value_decoder.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/parquet/fault.hpp"
#include "io/parquet/integer_encodings.hpp"

namespace fanin::io::parquet {
namespace {

/// Where a decoder puts values that the page does not hold side by side.
struct Scratch {
  Room& room;
  DecoderBuffers& buffers;

  char* resize(std::size_t bytes) const { return room.resize(buffers.bytes, bytes); }
  std::string_view* arrays(std::size_t count) const {
    return room.resize_for<std::string_view>(buffers.arrays, count);
  }
};

class PlainFixed final : public ValueDecoder {
 public:
  PlainFixed(std::string_view bytes, std::size_t width) : rest_(bytes), width_(width) {}

  StoredValues read(std::size_t count) override {
    return {count, width_, take_bytes(rest_, count * width_).data()};
  }

 private:
  std::string_view rest_;
  std::size_t width_;
};

class PlainArrays final : public ValueDecoder {
 public:
  PlainArrays(std::string_view bytes, Scratch scratch) : rest_(bytes), scratch_(scratch) {}

  StoredValues read(std::size_t count) override {
    const std::string_view page = rest_;
    std::string_view* const arrays = scratch_.arrays(count);
    std::size_t at = 0;
    std::size_t i = 0;
    // Each string's offset depends on the previous length, which is a slow dependency chain. While lengths
    // are equal, the offsets can be predicted.
    const auto usual = detail::load<std::uint32_t>(page.data());
    const std::size_t step = sizeof usual + usual;
    for (const std::size_t most = std::min(count, page.size() / step);
         i < most && detail::load<std::uint32_t>(page.data() + at) == usual; ++i, at += step)
      arrays[i] = {page.data() + at + sizeof usual, usual};
    for (; i < count; ++i) {
      const auto size = detail::load<std::uint32_t>(page.data() + at);  // At worst from the padding.
      arrays[i] = {page.data() + at + sizeof size, size};
      at += sizeof size + size;
      require_sound(at <= page.size(), "a page ends inside a string");
    }
    rest_.remove_prefix(at);
    return {.count = count, .arrays = arrays};
  }

 private:
  std::string_view rest_;
  Scratch scratch_;
};

class Booleans final : public ValueDecoder {
 public:
  Booleans(const HybridDecoder& bits, Scratch scratch) : bits_(bits), scratch_(scratch) {}

  StoredValues read(std::size_t count) override {
    SmallNumbers numbers;
    bits_.read(numbers.data(), count);
    char* bytes = scratch_.resize(count);
#pragma omp simd
    for (std::size_t i = 0; i < count; ++i) bytes[i] = static_cast<char>(numbers[i] & 1);
    return {count, 1, bytes};
  }

 private:
  HybridDecoder bits_;
  Scratch scratch_;
};

class DeltaIntegers final : public ValueDecoder {
 public:
  DeltaIntegers(std::string_view bytes, std::size_t width, Scratch scratch)
      : numbers_(bytes), width_(width), scratch_(scratch) {}

  StoredValues read(std::size_t count) override {
    char* bytes = scratch_.resize(count * sizeof(std::uint64_t));
    auto* numbers = reinterpret_cast<std::uint64_t*>(bytes);
    numbers_.read(numbers, count);
    for (std::size_t i = 0; width_ == sizeof(std::uint32_t) && i < count; ++i)
      detail::store(bytes + i * sizeof(std::uint32_t), static_cast<std::uint32_t>(numbers[i]));
    return {count, width_, bytes};
  }

 private:
  DeltaDecoder numbers_;
  std::size_t width_;
  Scratch scratch_;
};

class DeltaLengthArrays final : public ValueDecoder {
 public:
  DeltaLengthArrays(std::string_view bytes, Scratch scratch)
      : sizes_(bytes), rest_(sizes_.after_end()), scratch_(scratch) {}

  StoredValues read(std::size_t count) override {
    std::array<std::uint64_t, step_values> sizes;
    sizes_.read(sizes.data(), count);
    std::string_view* const arrays = scratch_.arrays(count);
    for (std::size_t i = 0; i < count; ++i)
      arrays[i] = take_bytes(rest_, static_cast<std::uint32_t>(sizes[i]));
    return {.count = count, .arrays = arrays};
  }

 private:
  DeltaDecoder sizes_;
  std::string_view rest_;
  Scratch scratch_;
};

/// DELTA_BYTE_ARRAY: each value starts with some bytes of the one before.
class PrefixedArrays final : public ValueDecoder {
 public:
  PrefixedArrays(std::string_view bytes, std::size_t width, Scratch scratch)
      : prefixes_(bytes), suffixes_(prefixes_.after_end(), scratch), width_(width), scratch_(scratch) {}

  StoredValues read(std::size_t count) override {
    std::array<std::uint64_t, step_values> prefixes;
    prefixes_.read(prefixes.data(), count);
    const StoredValues suffixes = suffixes_.read(count);
    std::size_t total = 0;
    for (std::size_t i = 0, size = last_.size(); i < count; ++i) {
      prefixes[i] = static_cast<std::uint32_t>(prefixes[i]);
      require_sound(prefixes[i] <= size, "a string shares more bytes than the one before it has");
      size = prefixes[i] + suffixes.arrays[i].size();
      require_sound(width_ == 0 || size == width_, "a value has another length than its type");
      total += size;
    }
    char* const start = scratch_.resize(total);
    char* at = start;
    const char* before = last_.data();
    std::string_view* const arrays = scratch_.arrays(count);  // They replace the suffixes.
    for (std::size_t i = 0; i < count; ++i) {
      std::memcpy(at, before, prefixes[i]);
      detail::copy_padded(at + prefixes[i], suffixes.arrays[i].data(), suffixes.arrays[i].size());
      arrays[i] = {at, prefixes[i] + suffixes.arrays[i].size()};
      before = std::exchange(at, at + arrays[i].size());
    }
    last_ = arrays[count - 1];
    return {count, width_, start, arrays};
  }

 private:
  DeltaDecoder prefixes_;
  DeltaLengthArrays suffixes_;
  std::size_t width_;
  Scratch scratch_;
  std::string last_;
};

/// BYTE_STREAM_SPLIT: all first bytes, then all second bytes, and so on.
class SplitBytes final : public ValueDecoder {
 public:
  SplitBytes(std::string_view bytes, std::size_t width, Scratch scratch)
      : stride_(bytes.size() / width), first_bytes_(bytes.data(), stride_), width_(width), scratch_(scratch) {
    require_sound(bytes.size() % width == 0, "the byte streams of a page differ in length");
  }

  StoredValues read(std::size_t count) override {
    const char* from = take_bytes(first_bytes_, count).data();
    char* to = scratch_.resize(count * width_);
    if (width_ == 4) {
      interleave(from, to, count, std::make_index_sequence<4>());
    } else if (width_ == 8) {
      interleave(from, to, count, std::make_index_sequence<8>());
    } else {
      for (std::size_t i = 0; i < count; ++i) {
        for (std::size_t byte = 0; byte < width_; ++byte) to[i * width_ + byte] = from[byte * stride_ + i];
      }
    }
    return {count, width_, to};
  }

 private:
  template <std::size_t... Byte>
  void interleave(const char* from, char* to, std::size_t count,
                  std::index_sequence<Byte...> /*bytes*/) const {
    const std::size_t stride = stride_;
#pragma omp simd
    for (std::size_t i = 0; i < count; ++i) ((to[i * sizeof...(Byte) + Byte] = from[Byte * stride + i]), ...);
  }

  std::size_t stride_;
  std::string_view first_bytes_;
  std::size_t width_;
  Scratch scratch_;
};

}  // namespace

std::unique_ptr<ValueDecoder> value_decoder(PageEncoding encoding, Storage storage, std::string_view bytes,
                                            Room& room, DecoderBuffers& buffers) {
  const Scratch scratch{room, buffers};
  const auto [type, width] = storage;
  const bool is_boolean = type == PhysicalType::boolean;
  if (encoding == PageEncoding::plain) {
    if (is_boolean) return std::make_unique<Booleans>(HybridDecoder::of_packed(bytes, 1), scratch);
    if (width == 0) return std::make_unique<PlainArrays>(bytes, scratch);
    return std::make_unique<PlainFixed>(bytes, width);
  }
  if (encoding == PageEncoding::rle && is_boolean)
    return std::make_unique<Booleans>(HybridDecoder(take_sized_bytes(bytes), 1), scratch);
  if (encoding == PageEncoding::delta_binary_packed &&
      (type == PhysicalType::int32 || type == PhysicalType::int64))
    return std::make_unique<DeltaIntegers>(bytes, width, scratch);
  if (encoding == PageEncoding::delta_length_byte_array && width == 0)
    return std::make_unique<DeltaLengthArrays>(bytes, scratch);
  if (encoding == PageEncoding::delta_byte_array &&
      (width == 0 || type == PhysicalType::fixed_len_byte_array))
    return std::make_unique<PrefixedArrays>(bytes, width, scratch);
  if (encoding == PageEncoding::byte_stream_split && width != 0 && !is_boolean)
    return std::make_unique<SplitBytes>(bytes, width, scratch);
  throw Fault(
      fmt::format("a page has encoding {}, which fanin does not know for its type: the file is damaged, "
                  "or needs a newer reader",
                  static_cast<int>(encoding)));
}

}  // namespace fanin::io::parquet
