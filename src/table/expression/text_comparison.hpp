#pragma once

#include <cstring>
#include <optional>
#include <string_view>

#include "table/expression/step_column.hpp"
#include "table/quantity.hpp"

namespace fanin::table::expression {

/// Compares a call's two arguments when one or both are text: sizes, durations and times by value, and other
/// strings byte by byte.
class TextComparison {
 public:
  struct Verdict {
    enum class Kind { by_meaning, by_bytes, missing, refused };

    Kind kind;
    int order = 0;            ///< -1, 0 or 1.
    std::string_view reason;  ///< Why it is refused.
  };

  explicit TextComparison(const Call& call);

  // Fast paths for the most common strings, which can be compared byte by byte.

  bool are_words(std::string_view left, std::string_view right) const {
    return has_uniform_word_ || (!may_be_quantity(left) && !may_be_quantity(right));
  }
  /// Whether both have the layout 2026-01-31 or 2026-01-31T23:00:00. Two times on the same day must have the
  /// same layout.
  static bool are_plain_times(std::string_view left, std::string_view right) {
    if (!has_iso_layout(left) || !has_iso_layout(right)) return false;
    if (left.size() == right.size() && (left.size() == date_size || left[date_size] == right[date_size]))
      return true;
    return std::memcmp(left.data(), right.data(), date_size) != 0;
  }

  /// Neither argument is missing in this row.
  Verdict operator()(std::size_t row) const;

 private:
  static constexpr std::size_t date_size = 10;

  static bool has_iso_layout(std::string_view text) {
    const bool has_clock =
        text.size() == 19 && text[13] == ':' && text[16] == ':' && std::memcmp(&text[11], "24", 2) != 0;
    return (has_clock || text.size() == date_size) && text[4] == '-' && text[7] == '-' && text[0] <= '9' &&
           text[5] <= '1';
  }

  struct Side {
    Value value;
    std::string_view text;  ///< Empty for a number.
    std::optional<Quantity> quantity;
    bool uniform = false;
  };

  Side read(std::size_t argument, std::size_t row) const;
  Verdict of_sides(const Side& left, const Side& right) const;
  /// `known` is a size, a duration or a time.
  Verdict beside(const Side& known, const Side& other) const;
  std::optional<Int128> key_as(Quantity::Kind kind, const Side& side) const;

  const Call& call_;
  const io::CellFormat& format_;
  std::array<std::optional<Side>, 2> uniform_;
  bool has_uniform_word_ = false;  ///< As in `name<"M"`, which asks for the order of bytes.
};

}  // namespace fanin::table::expression
