#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "fanin/detail/base/function_ref.hpp"
#include "fanin/detail/io/column.hpp"

// A LAMMPS text dump is a series of steps. Each has a header of items, of which the last names the columns,
// and then one line for each atom or entry.

namespace fanin::io::text {

inline constexpr std::string_view item_mark = "ITEM:";

/// The position of the first or the last `item_mark`, or npos.
std::size_t find_item(std::string_view text);
std::size_t find_last_item(std::string_view text);

/// Whether the text starts with an item that rows do not follow, such as `ITEM: TIMESTEP`.
bool starts_with_header_item(std::string_view text);

/// The header of one step.
struct DumpStep {
  /// A value that all rows of the step share.
  struct Field {
    std::string_view name;
    Value value;
  };

  /// For messages: where a byte of the text is.
  using Locate = detail::FunctionRef<std::string(const char*)>;

  /// Reads the header that `text` starts with. False if the text ends first, and then only what came before
  /// is set.
  bool parse(std::string_view text, Locate locate);

  const Value* find(std::string_view name) const;
  /// Such as "the step at timestep 500".
  std::string label() const;

  std::vector<Field> fields;  ///< `timestep`, `time` if it is there, and the box.
  std::string units;          ///< Only the first step of a run may have them.
  std::uint64_t rows = 0;
  std::string noun;       ///< What its rows are, such as "ATOMS".
  std::string columns;    ///< Their names, between blanks.
  std::size_t bytes = 0;  ///< Of the header.
};

/// Takes the next word off the front of `text`. It is empty if there is none.
std::string_view take_word(std::string_view& text);

}  // namespace fanin::io::text
