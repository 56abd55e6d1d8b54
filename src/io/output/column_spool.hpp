#pragma once

#include <cstdint>

#include "fanin/detail/io/column.hpp"
#include "io/output/spool.hpp"

namespace fanin::io::output {

/// A column's batches, for formats that cannot be written before every value has been seen.
class ColumnSpool {
 public:
  explicit ColumnSpool(detail::Memory& memory) : spool_(memory) {}

  /// Returns the bytes of all the batch's texts, until the next call.
  std::string_view write(std::size_t rows, const Column& column);

  /// Gives the batches back as they were written.
  class Reader {
   public:
    explicit Reader(ColumnSpool& spool) : bytes_(spool.spool_) {}
    /// Moves to the next batch, which must exist, and returns its number of rows.
    std::size_t next();
    const Column& column() const { return column_; }

   private:
    Spool::Reader bytes_;
    Column column_;
    std::vector<Kind> kinds_;
    std::vector<Number> numbers_;
    std::vector<Int128> wides_;
    std::vector<std::uint64_t> text_sizes_;
    std::vector<std::string_view> texts_;
    detail::ByteBuffer text_;
  };

 private:
  Spool spool_;
  detail::ByteBuffer text_;
};

}  // namespace fanin::io::output
