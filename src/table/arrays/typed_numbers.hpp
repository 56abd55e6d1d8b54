#pragma once

#include <optional>

#include "table/arrays/arrow_export.hpp"
#include "table/arrays/flat_column.hpp"

// The type of Arrow that holds a column's numbers.

namespace fanin::table {

/// What the choice of a type depends on. The surveys of several ranks merge into one.
struct NumberSurvey {
  unsigned present = 0;
  // Of the whole numbers, and 0.
  io::Int128 least = 0;
  io::Int128 most = 0;
  bool rounds_as_double = false;  ///< A whole number does.
  bool rounds_as_float = false;   ///< A real does.
  bool has_odd_time = false;      ///< A timestamp of Arrow cannot hold one.

  void merge(const NumberSurvey& other);
  /// Whether one type holds all of the numbers.
  bool has_type() const { return (present & bit(io::Kind::real)) == 0 || !rounds_as_double; }
};

class NumberTyping {
 public:
  NumberTyping(io::ColumnInfo column, bool decode_times);

  /// Only what can matter for this column is looked at.
  NumberSurvey survey(const FlatNumbers& numbers) const;
  /// Sets the format and the buffers. Returns whether the format says what the units did.
  bool convert(FlatNumbers numbers, const NumberSurvey& survey, ArrowColumn& into) const;

 private:
  /// The format that says the units, and holds whole numbers as they are.
  std::optional<std::string> same_time_format(const NumberSurvey& survey) const;
  ColumnType type_for(const NumberSurvey& survey) const;

  io::ColumnInfo column_;
  bool decode_times_;
};

}  // namespace fanin::table
