#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "io/letter_case.hpp"

// The one rule for matching a user's name to a table's names: an exact match, or else a unique match that
// ignores ASCII case.

namespace fanin::io {

struct NameMatch {
  /// The positions of the names that match equally well, in rising order.
  std::vector<std::size_t> candidates;
  bool exact = false;

  bool absent() const { return candidates.empty(); }
  bool ambiguous() const { return candidates.size() > 1; }
  /// Nothing if the name is absent or ambiguous.
  std::optional<std::size_t> position() const {
    return candidates.size() == 1 ? std::optional(candidates.front()) : std::nullopt;
  }
};

/// Looks for `wanted` among `items`, whose names `name_of` gives: `match_name(columns, "mass",
/// &Column::name)`.
template <class Items, class NameOf = std::identity>
NameMatch match_name(const Items& items, std::string_view wanted, NameOf name_of = {}) {
  NameMatch match;
  std::size_t next = 0;
  for (const auto& item : items) {
    const std::size_t position = next++;
    const auto& name = std::invoke(name_of, item);
    if (!equal_ignoring_case(name, wanted)) continue;
    const bool exact = std::string_view(name) == wanted;
    if (exact && !match.exact) match = {{}, true};
    if (exact == match.exact) match.candidates.push_back(position);
  }
  return match;
}

/// `match_name` for many look-ups among many names, each in constant time. It copies the names.
class NameIndex {
 public:
  template <class Items, class NameOf = std::identity>
  explicit NameIndex(const Items& items, NameOf name_of = {}) {
    std::size_t position = 0;
    for (const auto& item : items) {
      std::string name(std::invoke(name_of, item));
      std::vector<Entry>& alike = by_lower_case_[in_lower_case(name)];
      alike.push_back({std::move(name), position++});
    }
  }

  NameMatch match(std::string_view wanted) const {
    const auto alike = by_lower_case_.find(in_lower_case(wanted));
    if (alike == by_lower_case_.end()) return {};
    NameMatch match = match_name(alike->second, wanted, &Entry::name);
    for (std::size_t& candidate : match.candidates) candidate = alike->second[candidate].position;
    return match;
  }

 private:
  struct Entry {
    std::string name;
    std::size_t position;
  };
  std::unordered_map<std::string, std::vector<Entry>> by_lower_case_;
};

}  // namespace fanin::io
