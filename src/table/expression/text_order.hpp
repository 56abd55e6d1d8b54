#pragma once

#include <optional>
#include <string_view>

#include "table/expression/step_column.hpp"
#include "table/quantity.hpp"

namespace fanin::table::expression {

/// Orders the rows of a call's two arguments where one or both are text: sizes, durations and times by what
/// they mean, and words by their bytes.
class TextOrder {
 public:
  struct Verdict {
    enum class Kind { by_meaning, by_bytes, missing, refused };

    Kind kind;
    int order = 0;            ///< -1, 0 or 1.
    std::string_view reason;  ///< Why it is refused.
  };

  explicit TextOrder(const Call& call);

  /// Neither argument is missing in this row.
  Verdict operator()(std::size_t row) const;

 private:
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
