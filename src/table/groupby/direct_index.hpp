#pragma once

#include <variant>

#include "table/groupby/column_codes.hpp"
#include "table/groupby/group_runs.hpp"

namespace fanin::table {

/// A short cut to the groups of keys whose columns each have few values. The columns' codes, side by side,
/// are a place in an array.
class DirectIndex {
 public:
  std::size_t bytes() const;
  void clear();

  /// Finds each row's place, unless these keys do not suit, or would take more than `most_bytes`.
  bool locate(std::span<const io::Column> keys, std::size_t most_bytes, std::span<Code> places);
  /// By place: the group + 1, which the caller fills in, or 0. It forgets them when the codes change.
  Group* groups() { return groups_.data(); }

 private:
  using Coder = std::variant<IntegerCodes, WordCodes>;

  /// Whether each column has only the kinds that its coder is for.
  bool match_coders(std::span<const io::Column> keys);

  std::vector<Coder> coders_;
  detail::LargeVector<Group> groups_;
  bool given_up_ = false;
};

}  // namespace fanin::table
