#include "io/parquet/chunk_reader.hpp"

#include <algorithm>
#include <bit>

#include "io/parquet/fault.hpp"

namespace fanin::io::parquet {
namespace {

std::int32_t slots_of(const PageHeader& header) {
  return header.type == PageType::data ? header.data->num_values : header.data_v2->num_values;
}

bool is_dictionary(PageEncoding encoding) {
  return encoding == PageEncoding::rle_dictionary || encoding == PageEncoding::plain_dictionary;
}

}  // namespace

void ChunkReader::start(InputReader& file, const ColumnMetaData& chunk, std::size_t read_bytes) {
  pages_.start(file, chunk, read_bytes);
  left_ = chunk.num_values;
  left_in_page_ = 0;
  dictionary_ = {};
}

const PageHeader& ChunkReader::next_data_page() {
  for (;;) {
    const PageHeader& header = pages_.next();
    if (header.type == PageType::index) continue;
    if (header.type == PageType::dictionary && header.dictionary) {
      load_dictionary(header);
      continue;
    }
    require_sound(header.type == PageType::data ? header.data.has_value()
                                                : header.type == PageType::data_v2 && header.data_v2,
                  "a page is of no known kind");
    require_sound(static_cast<std::uint64_t>(slots_of(header)) <= left_ && slots_of(header) >= 0,
                  "the column's pages hold more values than the footer says");
    if (slots_of(header) != 0) return header;
  }
}

void ChunkReader::load_dictionary(const PageHeader& header) {
  const auto [count, encoding] = *header.dictionary;
  require_sound(dictionary_.count == 0, "the column has two dictionaries");
  require_sound(encoding == PageEncoding::plain || is_dictionary(encoding),
                "a dictionary has an unknown encoding");
  const std::string_view body = pages_.load().body;
  const std::size_t width = leaf_.storage.width;
  const bool is_boolean = leaf_.meaning == Meaning::boolean;
  require_sound(count >= 0 && static_cast<std::size_t>(count) <=
                                  (is_boolean ? 2 : body.size() / (width == 0 ? 4 : width)),
                "a dictionary is shorter than its header says");
  if (count == 0) return;
  // The added entry is a zero or an empty string.
  const std::size_t size = body.size() + std::max<std::size_t>(width, 4);
  dictionary_page_.clear();
  char* const page = room_.resize(dictionary_page_, size);
  std::fill(page + body.copy(page, body.size()), page + size, '\0');
  dictionary_ =
      value_decoder(PageEncoding::plain, leaf_.storage, dictionary_page_.view(), room_, dictionary_buffers_)
          ->read(count + 1);
  dictionary_.count = count;
  require_sound(width != 0 || dictionary_[count].empty(), "a dictionary is longer than its header says");
}

HybridDecoder ChunkReader::take_levels(std::string_view& body, PageEncoding encoding, std::size_t greatest,
                                       detail::ByteBuffer& reversed) {
  const auto width = static_cast<unsigned>(std::bit_width(greatest));
  if (width == 0) return {};
  if (encoding == PageEncoding::rle) return {take_sized_bytes(body), width};
  require_sound(encoding == PageEncoding::bit_packed, "a page's levels have an unknown encoding");
  // The oldest writers packed levels with the highest bit first.
  const std::string_view packed = take_bytes(body, (left_in_page_ * width + 7) / 8);
  char* const bytes = room_.resize(reversed, packed.size());
  std::fill_n(bytes, packed.size(), '\0');
  for (std::size_t from = 0; from < left_in_page_ * width; ++from) {
    const std::size_t to = from / width * width + (width - 1 - from % width);
    bytes[to / 8] = static_cast<char>(bytes[to / 8] | (packed[from / 8] >> (7 - from % 8) & 1) << to % 8);
  }
  return HybridDecoder::of_packed(reversed.view(), width);
}

void ChunkReader::load_data(const PageHeader& header) {
  auto [levels, body] = pages_.load();
  left_in_page_ = slots_of(header);
  if (header.type == PageType::data) {
    const DataPageHeader& page = *header.data;
    repetitions_ =
        take_levels(body, page.repetition_level_encoding, leaf_.lists.size(), reversed_repetitions_);
    definitions_ =
        take_levels(body, page.definition_level_encoding, leaf_.max_definition, reversed_definitions_);
    encoding_ = page.encoding;
  } else {
    repetitions_ = HybridDecoder(take_bytes(levels, header.data_v2->repetition_levels_byte_length),
                                 std::bit_width(leaf_.lists.size()));
    definitions_ = HybridDecoder(levels, std::bit_width(leaf_.max_definition));
    encoding_ = header.data_v2->encoding;
  }
  body_ = body;
  is_started_ = false;
}

std::size_t ChunkReader::ready() {
  if (left_in_page_ == 0) load_data(next_data_page());
  return std::min(left_in_page_, step_values);
}

void ChunkReader::skip(std::uint64_t count) {
  while (count != 0) {
    if (left_in_page_ == 0) {
      const PageHeader& header = next_data_page();
      left_in_page_ = slots_of(header);
      if (left_in_page_ > count) load_data(header);
    }
    if (left_in_page_ > count) {
      count -= read(std::min<std::uint64_t>(count, step_values)).count;
    } else {
      left_ -= left_in_page_;
      count -= std::exchange(left_in_page_, 0);
    }
  }
}

std::uint32_t* ChunkReader::numbers_in(detail::ByteBuffer& buffer, std::size_t count) {
  return room_.resize_for<std::uint32_t>(buffer, count + packed_group);
}

/// Returns the number of values.
std::size_t ChunkReader::read_definitions(Slots& slots) {
  const std::uint32_t defined = leaf_.max_definition;
  const std::size_t count = slots.count;
  if (defined == 0) return count;
  const std::optional<std::uint32_t> repeated = definitions_.take_repeated(count);
  if (repeated == defined) return count;
  std::uint32_t* const levels = numbers_in(definition_buffer_, count);
  if (repeated) {
    std::fill_n(levels, count, *repeated);
  } else {
    definitions_.read(levels, count);
  }
  require_sound(greatest_of(levels, count) <= defined, "a definition level is out of range");
  std::uint32_t values = 0;
#pragma omp simd reduction(+ : values)
  for (std::size_t i = 0; i < count; ++i) values += levels[i] == defined ? 1 : 0;
  if (values != count) slots.definitions = levels;
  return values;
}

void ChunkReader::read_codes(Slots& slots) {
  const std::size_t count = slots.values.count;
  slots.codes = numbers_in(code_buffer_, slots.count);
  const bool is_flat = count == slots.count && leaf_.lists.empty();
  if (const auto repeated = is_flat ? codes_.take_repeated(count) : std::nullopt) {
    slots.has_one_code = true;
    slots.codes[0] = *repeated;
  } else {
    codes_.read(slots.codes, count);
  }
  require_sound(greatest_of(slots.codes, slots.has_one_code ? 1 : count) < dictionary_.count,
                "a code is not in its dictionary");
}

Slots ChunkReader::read(std::size_t count) {
  left_ -= count;
  left_in_page_ -= count;
  Slots slots{count};
  if (!leaf_.lists.empty()) {
    std::uint32_t* const levels = numbers_in(repetition_buffer_, count);
    repetitions_.read(levels, count);
    require_sound(greatest_of(levels, count) <= leaf_.lists.size(), "a repetition level is out of range");
    slots.repetitions = levels;
  }
  slots.values = {read_definitions(slots), leaf_.storage.width};
  if (slots.values.count == 0) return slots;

  if (!std::exchange(is_started_, true)) {
    values_.reset();
    if (is_dictionary(encoding_)) {
      const auto width = static_cast<unsigned char>(take_bytes(body_, 1).front());
      codes_ = HybridDecoder(body_, width);
    } else {
      values_ = value_decoder(encoding_, leaf_.storage, body_, room_, value_buffers_);
    }
  }
  if (values_) {
    slots.values = values_->read(slots.values.count);
  } else {
    read_codes(slots);
  }
  return slots;
}

}  // namespace fanin::io::parquet
