#pragma once

#include <memory>

#include "io/parquet/integer_encodings.hpp"
#include "io/parquet/page_reader.hpp"
#include "io/parquet/schema.hpp"

namespace fanin::io::parquet {

/// A range of a page's slots. A slot is a value or a null. Outside lists, each slot is one row.
struct Slots {
  std::size_t count = 0;
  const std::uint32_t* repetitions = nullptr;  ///< Null outside lists.
  const std::uint32_t* definitions = nullptr;  ///< Null if every slot has a value.

  // The values are in one of these. They are fewer than the slots if some are null.

  StoredValues values;             ///< Its `count` holds for both.
  std::uint32_t* codes = nullptr;  ///< Places in the dictionary. The caller may change them.
  bool has_one_code = false;       ///< Every slot has the first code, and the others are not set.
};

/// Decodes the chunks of a column, one after the other.
class ChunkReader {
 public:
  /// `leaf` and `room` must outlive it.
  ChunkReader(const Leaf& leaf, Room& room) : leaf_(leaf), room_(room), pages_(room) {}

  void start(InputReader& file, const ColumnMetaData& chunk, std::size_t read_bytes);
  /// The slots that the chunk has left.
  std::uint64_t left() const { return left_; }
  /// The most slots that the next `read` may take, which is at least 1. The chunk must have slots left.
  std::size_t ready();
  /// They last until any other call.
  Slots read(std::size_t count);
  /// Skips slots, and decodes only the page in which the skip ends.
  void skip(std::uint64_t count);

  /// The current chunk's, once `read` has given codes. It is padded with one more entry.
  const StoredValues& dictionary() const { return dictionary_; }

 private:
  /// Moves to the next data page that has slots, and returns its header.
  const PageHeader& next_data_page();
  void load_dictionary(const PageHeader& header);
  void load_data(const PageHeader& header);
  HybridDecoder take_levels(std::string_view& body, PageEncoding encoding, std::size_t greatest,
                            detail::ByteBuffer& reversed);
  std::size_t read_definitions(Slots& slots);
  void read_codes(Slots& slots);
  std::uint32_t* numbers_in(detail::ByteBuffer& buffer, std::size_t count);

  const Leaf& leaf_;
  Room& room_;
  PageReader pages_;
  std::uint64_t left_ = 0;
  std::size_t left_in_page_ = 0;

  StoredValues dictionary_;
  detail::ByteBuffer dictionary_page_;
  DecoderBuffers dictionary_buffers_;

  HybridDecoder repetitions_, definitions_, codes_;
  PageEncoding encoding_{};
  std::string_view body_;
  bool is_started_ = false;  ///< Values are started lazily: a page of nulls may lack even their header.
  std::unique_ptr<ValueDecoder> values_;  ///< Null for codes.
  DecoderBuffers value_buffers_;
  detail::ByteBuffer repetition_buffer_, definition_buffer_, code_buffer_;
  detail::ByteBuffer reversed_repetitions_, reversed_definitions_;
};

}  // namespace fanin::io::parquet
