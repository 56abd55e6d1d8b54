#pragma once

#include <span>
#include <string>
#include <vector>

#include "fanin/detail/base/bytes.hpp"
#include "fanin/detail/base/function_ref.hpp"
#include "fanin/detail/io/output.hpp"

namespace fanin::io::output {

/// No number's text is longer.
inline constexpr std::size_t number_bytes = 48;

/// A cell without quotes: text as it is, a float in the shortest form that reads back, nothing if it is
/// missing. A number is written to `scratch`.
std::string_view cell_text(const Column& column, std::size_t row, std::span<char, number_bytes> scratch);

/// Turns rows into CSV, TSV or plain lines. It quotes whatever the reader would trim, drop or split.
class RowText {
 public:
  using Sink = detail::FunctionRef<void(std::string_view)>;

  explicit RowText(Format format) : format_(format) {}

  void header(const std::vector<OutputColumn>& columns, Sink sink);
  void rows(std::size_t rows, std::span<const Column> columns, Sink sink);

 private:
  char* put_text(char* at, std::string_view text, bool first, bool alone) const;

  Format format_;
  detail::ByteBuffer text_;
  std::vector<const std::string_view*> plain_texts_;  ///< For each column that can be copied as it is.
};

}  // namespace fanin::io::output
