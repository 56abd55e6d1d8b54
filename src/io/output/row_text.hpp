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
  static constexpr std::size_t piece_bytes = 32 << 10;

  /// Puts about a piece of the rows from `first` on into `text_`, and returns where it stopped. Without
  /// `Quoting`, short texts get no quotes.
  template <bool Quoting>
  std::size_t put_rows(std::size_t first, std::size_t end, std::span<const Column> columns);
  char* put_text(char* at, std::string_view text, bool first, bool alone) const;

  Format format_;
  detail::ByteBuffer text_;
  std::vector<const std::string_view*> all_texts_;  ///< For each column that holds nothing but text.
  int quoting_pieces_ = 0;                          ///< So many more are made with a look at each text.
};

}  // namespace fanin::io::output
