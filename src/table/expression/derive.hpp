#pragma once

#include <memory>
#include <string>
#include <vector>

#include "fanin/io/source.hpp"

namespace fanin::table {

struct Derivation {
  std::vector<std::string> lets;    ///< "NAME=EXPRESSION". Each sees those before it.
  std::vector<std::string> wheres;  ///< "EXPRESSION". Each sees all lets, and the rows that passed so far.
};

/// `table` with more columns and fewer rows. Its `open` also serves requests named `bin(COLUMN,WIDTH)`.
/// A mistake in an expression is a usage error from this call. An unknown column is an input error from
/// `columns` or `open`. Both have a caret under the place.
std::unique_ptr<io::TableFiles> derive(std::unique_ptr<io::TableFiles> table, const Derivation& derivation);

}  // namespace fanin::table
