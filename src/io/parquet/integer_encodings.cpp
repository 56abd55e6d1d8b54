#include "io/parquet/integer_encodings.hpp"

#include <algorithm>

#include "io/parquet/fault.hpp"

namespace fanin::io::parquet {
namespace {

constexpr const char* ends_early = "a page ends before its values do";

std::uint64_t take_varint(std::string_view& bytes) {
  std::uint64_t number = 0;
  for (unsigned shift = 0; shift < 64; shift += 7) {
    const auto byte = static_cast<unsigned char>(take_bytes(bytes, 1).front());
    number |= std::uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) return number;
  }
  damaged("a number has over 64 bits");
}

std::uint64_t take_zigzag(std::string_view& bytes) {
  const std::uint64_t number = take_varint(bytes);
  return number >> 1 ^ -(number & 1);
}

void put_varint(std::uint64_t number, detail::ByteBuffer& out) {
  for (; number >= 0x80; number >>= 7) *out.extend(1) = static_cast<char>(number | 0x80);
  *out.extend(1) = static_cast<char>(number);
}

std::size_t groups_for(std::size_t count) { return (count + packed_group - 1) / packed_group; }

void put_packed_run(std::span<const std::uint16_t> numbers, unsigned width, detail::ByteBuffer& out) {
  if (numbers.empty()) return;
  put_varint(groups_for(numbers.size()) << 1 | 1, out);
  char* at = out.extend(groups_for(numbers.size()) * width);
  for (std::size_t first = 0; first < numbers.size(); first += packed_group, at += width) {
    detail::Uint128 group = 0;
    for (std::size_t i = std::min(first + packed_group, numbers.size()); i-- > first;)
      group = group << width | numbers[i];
    detail::store(at, group);
  }
}

}  // namespace

std::string_view take_bytes(std::string_view& bytes, std::uint64_t size) {
  require_sound(size <= bytes.size(), ends_early);
  const std::string_view taken(bytes.data(), size);
  bytes.remove_prefix(size);
  return taken;
}

std::string_view take_sized_bytes(std::string_view& bytes) {
  const auto size = detail::load<std::uint32_t>(take_bytes(bytes, sizeof(std::uint32_t)).data());
  return take_bytes(bytes, size);
}

HybridDecoder::HybridDecoder(std::string_view bytes, unsigned width) : rest_(bytes), width_(width) {
  require_sound(width <= 32, "codes have over 32 bits");
}

HybridDecoder HybridDecoder::of_packed(std::string_view bytes, unsigned width) {
  HybridDecoder decoder(bytes, width);
  decoder.start_packed(UINT32_MAX);
  return decoder;
}

void HybridDecoder::start_packed(std::uint64_t groups) {
  group_ = rest_.data();
  taken_ = 0;
  left_ = groups * packed_group;
  if (groups * width_ > rest_.size()) left_ = rest_.size() * 8 / width_;  // The last group need not be whole.
  rest_.remove_prefix(std::min<std::uint64_t>(groups * width_, rest_.size()));
}

void HybridDecoder::next_run() {
  while (left_ == 0) {
    const std::uint64_t header = take_varint(rest_);
    require_sound(header <= UINT32_MAX, "a run is too long");
    if ((header & 1) != 0) {
      start_packed(header >> 1);
      continue;
    }
    const std::string_view value = take_bytes(rest_, (width_ + 7) / 8);
    repeated_ = 0;
    std::memcpy(&repeated_, value.data(), value.size());
    group_ = nullptr;
    left_ = header >> 1;
  }
}

void HybridDecoder::read(std::uint32_t* into, std::size_t count) {
  while (count != 0) {
    next_run();
    std::size_t size = std::min<std::uint64_t>(count, left_);
    if (group_ == nullptr) {
      const std::uint32_t repeated = repeated_;
#pragma omp simd
      for (std::size_t i = 0; i < size; ++i) into[i] = repeated;
    } else {
      if (taken_ == 0) {
        unpack_bits(group_, width_, groups_for(size), into);
      } else {
        size = std::min(size, packed_group - taken_);
        unpack_bits(group_, width_, 1, into);
        std::memmove(into, into + taken_, size * sizeof *into);
      }
      group_ += (taken_ + size) / packed_group * width_;
      taken_ = (taken_ + size) % packed_group;
    }
    left_ -= size;
    into += size;
    count -= size;
  }
}

std::optional<std::uint32_t> HybridDecoder::take_repeated(std::size_t count) {
  next_run();
  if (group_ != nullptr || left_ < count) return std::nullopt;
  left_ -= count;
  return repeated_;
}

void encode_hybrid(std::span<const std::uint16_t> numbers, unsigned width, detail::ByteBuffer& out) {
  constexpr std::size_t shortest_repeat = 4 * packed_group;
  std::size_t unwritten = 0;
  // Every bit-packed run but the last consists of whole groups, so an RLE run can start only at a group
  // boundary.
  for (std::size_t at = 0; at < numbers.size();) {
    std::size_t end = at + 1;
    while (end < numbers.size() && numbers[end] == numbers[at]) ++end;
    if (end - at < shortest_repeat) {
      at += packed_group;
      continue;
    }
    put_packed_run(numbers.subspan(unwritten, at - unwritten), width, out);
    put_varint((end - at) << 1, out);
    detail::store(out.extend((width + 7) / 8), numbers[at]);
    at = unwritten = end;
  }
  put_packed_run(numbers.subspan(unwritten), width, out);
}

DeltaDecoder::DeltaDecoder(std::string_view bytes) : rest_(bytes) {
  const std::uint64_t block_size = take_varint(rest_);
  miniblocks_per_block_ = take_varint(rest_);
  const std::uint64_t count = take_varint(rest_);
  unpacked_[0] = last_ = take_zigzag(rest_);
  miniblock_size_ = miniblocks_per_block_ == 0 ? 0 : block_size / miniblocks_per_block_;
  require_sound(block_size <= UINT32_MAX && miniblock_size_ != 0 && miniblock_size_ % packed_group == 0,
                "the blocks of its deltas have an impossible size");
  end_ = count == 0 ? 0 : 1;
  unstarted_ = count - end_;
}

void DeltaDecoder::next_miniblock() {
  require_sound(unstarted_ != 0, ends_early);
  if (widths_.empty()) {
    least_delta_ = take_zigzag(rest_);
    widths_ = take_bytes(rest_, miniblocks_per_block_);
  }
  width_ = static_cast<unsigned char>(take_bytes(widths_, 1).front());
  require_sound(width_ <= 64, "deltas have over 64 bits");
  packed_left_ = std::min(miniblock_size_, unstarted_);
  unstarted_ -= packed_left_;
  require_sound(packed_left_ * width_ <= rest_.size() * 8, ends_early);
  packed_ = rest_.data();
  rest_.remove_prefix(std::min<std::uint64_t>(miniblock_size_ / 8 * width_, rest_.size()));
}

void DeltaDecoder::unpack_more() {
  if (packed_left_ == 0) next_miniblock();
  const std::size_t count = std::min<std::uint64_t>(packed_left_, unpacked_.size());
  std::uint64_t sum = last_;
  const std::uint64_t least = least_delta_;
  if (width_ <= 32) {
    std::array<std::uint32_t, std::tuple_size_v<decltype(unpacked_)>> deltas;
    unpack_bits(packed_, width_, groups_for(count), deltas.data());
    for (std::size_t i = 0; i < count; ++i) unpacked_[i] = sum += least + deltas[i];
  } else {
    const std::size_t width = width_;
    const std::uint64_t mask = UINT64_MAX >> (64 - width);
    for (std::size_t i = 0; i < count; ++i) {
      const auto bits = detail::load<detail::Uint128>(packed_ + i * width / 8) >> (i * width % 8);
      unpacked_[i] = sum += least + (static_cast<std::uint64_t>(bits) & mask);
    }
  }
  last_ = sum;
  packed_ += count / packed_group * width_;
  packed_left_ -= count;
  next_ = 0;
  end_ = count;
}

void DeltaDecoder::read(std::uint64_t* into, std::size_t count) {
  while (count != 0) {
    if (next_ == end_) unpack_more();
    const std::size_t size = std::min(count, end_ - next_);
    into = std::copy_n(unpacked_.data() + next_, size, into);
    next_ += size;
    count -= size;
  }
}

std::string_view DeltaDecoder::after_end() const {
  DeltaDecoder skimmer = *this;
  while (skimmer.unstarted_ != 0) skimmer.next_miniblock();
  return skimmer.rest_;
}

}  // namespace fanin::io::parquet
