#pragma once

#include <memory>
#include <string>
#include <vector>

#include "io/encoding/column_store.hpp"
#include "io/hdf5/conventions.hpp"

namespace fanin::io::hdf5 {

/// Turns stored values into batches of a column.
class Decoder {
 public:
  virtual ~Decoder() = default;
  /// The `rows` values are `stride` bytes apart in a padded buffer, which the result may point into. The
  /// result is flat or dictionary-encoded, and may keep its stored width.
  virtual Column decode(const char* values, std::size_t stride, std::size_t rows) = 0;
  /// Whether it writes so much for each row that `batch_rows` at a time are best.
  virtual bool wants_short_batches() const { return false; }
};

// `place` names the column in messages.

/// An enum gives its numbers.
std::unique_ptr<Decoder> number_decoder(const CellType& cell, const Conventions& conventions,
                                        const std::string& place);
/// An empty string is missing.
std::unique_ptr<Decoder> string_decoder(const CellType& cell, const Conventions& conventions);
/// Gives the names of an enum's numbers.
std::unique_ptr<Decoder> enum_decoder(const CellType& cell, const Conventions& conventions,
                                      const std::string& place);
/// Gives `categories[code]` for each code, and missing for a negative one.
std::unique_ptr<Decoder> category_decoder(std::unique_ptr<Decoder> codes, ColumnStore categories,
                                          const std::string& place);

}  // namespace fanin::io::hdf5
