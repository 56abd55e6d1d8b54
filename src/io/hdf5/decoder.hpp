#pragma once

#include <memory>
#include <string>
#include <vector>

#include "fanin/detail/io/column.hpp"
#include "io/hdf5/conventions.hpp"

namespace fanin::io::hdf5 {

/// Turns stored values into batches of a column.
class Decoder {
 public:
  virtual ~Decoder() = default;
  /// The `rows` values lie `stride` bytes apart in a padded buffer, which the result may point into.
  virtual Column decode(const char* values, std::size_t stride, std::size_t rows) = 0;
};

/// The values that a column's codes stand for.
struct CategoryValues {
  std::vector<Value> values;
  std::unique_ptr<ColumnBuffer> texts = std::make_unique<ColumnBuffer>();  ///< Keeps their text.
  bool float32 = false;
};

// `place` names the column in messages.

/// An enum gives its numbers.
std::unique_ptr<Decoder> number_decoder(const CellType& cell, const Conventions& conventions,
                                        const std::string& place);
/// For strings and enums. An empty string is missing.
std::unique_ptr<Decoder> text_decoder(const CellType& cell, const Conventions& conventions,
                                      const std::string& place);
/// Gives `categories[code]` for each code, and missing for a negative one.
std::unique_ptr<Decoder> category_decoder(std::unique_ptr<Decoder> codes, CategoryValues categories,
                                          const std::string& place);

}  // namespace fanin::io::hdf5
