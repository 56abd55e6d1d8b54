#pragma once

#include <span>
#include <string>
#include <vector>

#include "fanin/detail/base/function_ref.hpp"
#include "io/parquet/result_type.hpp"

namespace fanin::io::parquet {

/// Encodes one column chunk. It uses a dictionary while there are few distinct values, and then falls back to
/// plain encoding.
class ChunkWriter {
 public:
  using Sink = detail::FunctionRef<void(std::string_view)>;

  /// Both must outlive it.
  ChunkWriter(const ResultType& type, Sink sink);

  /// Takes what `ResultType::store` gives.
  void add(std::span<const std::string_view> values);
  /// The offsets count from the chunk's start. The path and the encodings are left empty.
  ColumnMetaData finish();

 private:
  /// False if the dictionary is full.
  bool add_code(std::string_view value);
  void add_plain(std::string_view value, detail::ByteBuffer& to);
  void end_page();
  void end_dictionary();
  void put_page(PageHeader header, std::string_view body);

  const ResultType& type_;
  std::size_t width_;
  Sink sink_;
  ColumnMetaData chunk_;
  std::int64_t nulls_ = 0;
  bool has_bounds_ = false;
  detail::ByteBuffer least_, greatest_;

  bool uses_dictionary_ = true;
  detail::ByteBuffer dictionary_;
  std::vector<std::uint32_t> entry_starts_{0};  ///< In `dictionary_`, and then its end.
  std::vector<std::uint16_t> slots_;            ///< A hash table of codes, each plus 1.
  std::string waiting_pages_;                   ///< The dictionary must come before them.

  // The current page.
  std::vector<std::uint16_t> levels_, codes_;
  detail::ByteBuffer plain_, body_, packed_;
};

}  // namespace fanin::io::parquet
