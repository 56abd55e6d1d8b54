#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "fanin/detail/base/bytes.hpp"
#include "io/parquet/room.hpp"

// The parts of Parquet's footer and page headers that fanin uses, under the format's names. `fields` gives
// each member its Thrift id. A member is required unless it is a `std::optional`, or is passed to
// `written_only`. An enum may hold any value that a file has.

namespace fanin::io::parquet {

inline constexpr std::string_view magic = "PAR1";

enum class PhysicalType { boolean, int32, int64, int96, float32, float64, byte_array, fixed_len_byte_array };
enum class Repetition { required, optional, repeated };
enum class Codec { uncompressed, snappy, gzip, lzo, brotli, lz4, zstd, lz4_raw };
enum class PageType { data, index, dictionary, data_v2 };
enum class PageEncoding {
  plain,
  plain_dictionary = 2,
  rle,
  bit_packed,
  delta_binary_packed,
  delta_length_byte_array,
  delta_byte_array,
  rle_dictionary,
  byte_stream_split,
};
/// What older writers have in place of a `LogicalType`.
enum class ConvertedType {
  utf8,
  map,
  map_key_value,
  list,
  enumeration,
  decimal,
  date,
  time_millis,
  time_micros,
  timestamp_millis,
  timestamp_micros,
  uint8,
  uint16,
  uint32,
  uint64,
  int8,
  int16,
  int32,
  int64,
  json,
  bson,
  interval,
};

struct Empty {
  void fields(auto& /*field*/) {}
};
/// A union member without parameters.
using Flag = std::optional<Empty>;

struct DecimalType {
  std::int32_t scale = 0;
  std::int32_t precision = 0;

  void fields(auto& field) { field(1, scale), field(2, precision); }
};

struct TimeUnit {
  Flag millis, micros, nanos;

  void fields(auto& field) { field(1, millis), field(2, micros), field(3, nanos); }
};

struct TimeType {
  bool is_adjusted_to_utc = false;
  TimeUnit unit;

  void fields(auto& field) { field(1, is_adjusted_to_utc), field(2, unit); }
};

struct IntType {
  std::int8_t bit_width = 0;
  bool is_signed = false;

  void fields(auto& field) { field(1, bit_width), field(2, is_signed); }
};

struct LogicalType {
  Flag string, map, list, date, unknown, uuid, float16, variant;
  std::optional<DecimalType> decimal;
  std::optional<TimeType> time, timestamp;
  std::optional<IntType> integer;

  void fields(auto& field) {
    field(1, string), field(2, map), field(3, list), field(5, decimal), field(6, date), field(7, time);
    field(8, timestamp), field(10, integer), field(11, unknown), field(14, uuid), field(15, float16);
    field(16, variant);
  }
};

/// A node of the schema's tree, which is stored depth first.
struct SchemaElement {
  std::optional<PhysicalType> type;
  std::optional<std::int32_t> type_length;
  std::optional<Repetition> repetition;
  std::string name;
  std::optional<std::int32_t> num_children;
  std::optional<ConvertedType> converted_type;
  std::optional<std::int32_t> scale, precision;
  std::optional<LogicalType> logical_type;

  void fields(auto& field) {
    field(1, type), field(2, type_length), field(3, repetition), field(4, name), field(5, num_children);
    field(6, converted_type), field(7, scale), field(8, precision), field(10, logical_type);
  }
};

struct Statistics {
  std::optional<std::string> signed_max, signed_min;  ///< Of older writers, which ignored the logical type.
  std::optional<std::int64_t> null_count;
  std::optional<std::string> max_value, min_value;

  void fields(auto& field) {
    field(1, signed_max), field(2, signed_min), field(3, null_count), field(5, max_value);
    field(6, min_value);
  }
};

struct ColumnMetaData {
  PhysicalType type{};
  std::vector<PageEncoding> encodings;
  std::vector<std::string> path_in_schema;
  Codec codec{};
  std::int64_t num_values = 0;
  std::int64_t total_uncompressed_size = 0;
  std::int64_t total_compressed_size = 0;
  std::int64_t data_page_offset = 0;
  std::optional<std::int64_t> dictionary_page_offset;
  std::optional<Statistics> statistics;

  void fields(auto& field) {
    field(1, type), field.written_only(2, encodings), field.written_only(3, path_in_schema), field(4, codec);
    field(5, num_values), field(6, total_uncompressed_size), field(7, total_compressed_size);
    field(9, data_page_offset), field(11, dictionary_page_offset), field(12, statistics);
  }

  /// Where the chunk starts. Some writers give the offset 0 for a page that is absent.
  std::int64_t offset() const {
    const std::int64_t dictionary = dictionary_page_offset.value_or(0);
    return dictionary > 0 && (dictionary < data_page_offset || data_page_offset == 0) ? dictionary
                                                                                      : data_page_offset;
  }
};

struct ColumnChunk {
  std::optional<std::string> file_path;
  std::int64_t file_offset = 0;
  std::optional<ColumnMetaData> meta_data;
  Flag crypto_metadata;

  void fields(auto& field) {
    field(1, file_path), field.written_only(2, file_offset), field(3, meta_data), field(8, crypto_metadata);
  }
};

struct RowGroup {
  std::vector<ColumnChunk> columns;
  std::int64_t total_byte_size = 0;
  std::int64_t num_rows = 0;

  void fields(auto& field) { field(1, columns), field.written_only(2, total_byte_size), field(3, num_rows); }
};

struct KeyValue {
  std::string key;
  std::optional<std::string> value;

  void fields(auto& field) { field(1, key), field(2, value); }
};

struct ColumnOrder {
  Flag type_order, ieee_754_total_order;

  void fields(auto& field) { field(1, type_order), field(2, ieee_754_total_order); }
};

struct FileMetaData {
  std::int32_t version = 1;
  std::vector<SchemaElement> schema;
  std::int64_t num_rows = 0;
  std::vector<RowGroup> row_groups;
  std::optional<std::vector<KeyValue>> key_value_metadata;
  std::optional<std::string> created_by;
  std::optional<std::vector<ColumnOrder>> column_orders;

  void fields(auto& field) {
    field(1, version), field(2, schema), field(3, num_rows), field(4, row_groups);
    field(5, key_value_metadata), field(6, created_by), field(7, column_orders);
  }
};

struct DataPageHeader {
  std::int32_t num_values = 0;
  PageEncoding encoding{};
  PageEncoding definition_level_encoding = PageEncoding::rle;
  PageEncoding repetition_level_encoding = PageEncoding::rle;

  void fields(auto& field) {
    field(1, num_values), field(2, encoding), field(3, definition_level_encoding);
    field(4, repetition_level_encoding);
  }
};

struct DictionaryPageHeader {
  std::int32_t num_values = 0;
  PageEncoding encoding{};

  void fields(auto& field) { field(1, num_values), field(2, encoding); }
};

struct DataPageHeaderV2 {
  std::int32_t num_values = 0;
  PageEncoding encoding{};
  std::int32_t definition_levels_byte_length = 0;
  std::int32_t repetition_levels_byte_length = 0;
  std::optional<bool> is_compressed;

  void fields(auto& field) {
    field(1, num_values), field(4, encoding), field(5, definition_levels_byte_length);
    field(6, repetition_levels_byte_length), field(7, is_compressed);
  }
};

struct PageHeader {
  PageType type{};
  std::int32_t uncompressed_page_size = 0;
  std::int32_t compressed_page_size = 0;
  std::optional<std::int32_t> crc;
  std::optional<DataPageHeader> data;
  std::optional<DictionaryPageHeader> dictionary;
  std::optional<DataPageHeaderV2> data_v2;

  void fields(auto& field) {
    field(1, type), field(2, uncompressed_page_size), field(3, compressed_page_size), field(4, crc);
    field(5, data), field(7, dictionary), field(8, data_v2);
  }
};

/// Both return the bytes that the struct took, or nothing if `bytes` do not start with one.
std::optional<std::size_t> parse(std::string_view bytes, FileMetaData& into, Room& room);
std::optional<std::size_t> parse(std::string_view bytes, PageHeader& into, Room& room);

std::string serialized(FileMetaData& metadata);
std::string serialized(PageHeader header);

}  // namespace fanin::io::parquet
