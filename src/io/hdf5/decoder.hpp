#pragma once

#include <memory>
#include <string>

#include "fanin/io/column.hpp"
#include "io/hdf5/field.hpp"

namespace fanin::io::hdf5 {

/// Turns stored values into batches of a column.
class Decoder {
 public:
  virtual ~Decoder() = default;
  /// The `rows` values lie `stride` bytes apart in a padded buffer, which the result may point into.
  virtual Column decode(const char* values, std::size_t stride, std::size_t rows) = 0;
};

// `described` is the dataset whose attributes say what is missing and how numbers are packed, or invalid.
// `place` names the column in messages.

/// An enum gives its numbers.
std::unique_ptr<Decoder> number_decoder(const CellType& cell, hid_t described, const std::string& place);
/// For strings and enums. An empty string is missing.
std::unique_ptr<Decoder> text_decoder(const CellType& cell, hid_t described, const std::string& place);

}  // namespace fanin::io::hdf5
