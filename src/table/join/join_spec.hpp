#pragma once

#include <optional>
#include <string>
#include <vector>

namespace fanin::table {

enum class JoinKind { lookup, inner, left, full, semi, anti };

/// A join of batches. On both sides, the keys are the first columns. The right side is the one that is held
/// in a hash table.
struct JoinSpec {
  /// Where a column of the result comes from. With both, the right one serves the rows without a left side.
  struct Output {
    std::optional<std::size_t> left;
    std::optional<std::size_t> right;  ///< Counted from the first column after the keys.
    bool float32 =
        false;  ///< The column's type is float32, and so is the missing value of a row without a partner.
  };

  JoinKind kind = JoinKind::lookup;
  std::vector<std::string> key_names;  ///< For messages.
  std::size_t left_width = 0;          ///< With the keys, as is `right_width`.
  std::size_t right_width = 0;
  std::vector<Output> outputs;
  bool missing_keys_match = false;

  std::size_t keys() const { return key_names.size(); }
  bool keeps_unmatched_left() const { return kind != JoinKind::inner && kind != JoinKind::semi; }
  /// Whether a left row can give several rows.
  bool multiplies() const {
    return kind == JoinKind::inner || kind == JoinKind::left || kind == JoinKind::full;
  }
};

}  // namespace fanin::table
