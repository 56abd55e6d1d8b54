#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "table/quantity.hpp"

namespace fanin::table {

/// ISO 8601 times that are written alike, down to the zone, and so are in order as bytes.
class TimeLayout {
 public:
  /// Nothing unless `text` starts like 2026-01-31, and fits its own layout.
  static std::optional<TimeLayout> of(std::string_view text);
  /// `text` is padded.
  bool fits(std::string_view text) const;
  bool operator==(const TimeLayout&) const = default;

 private:
  std::size_t size_ = 0;
  // Each byte lies from `least_` to `least_ + range_`.
  std::array<unsigned char, detail::padding_bytes> least_{};
  std::array<unsigned char, detail::padding_bytes> range_{};
};

/// Finds out how the texts of one column are ordered: by bytes, or as the sizes, durations or times that they
/// stand for. The verdict depends on the set of texts alone, not on their order or on who saw which.
class TextOrder {
 public:
  /// `text` is padded. Returns false if it might be a number that is stored as text.
  bool see(std::string_view text) {
    return (layout_ && layout_->fits(text) && fits_again(text)) || see_other(text);
  }
  /// The number 0, which sacct writes among sizes without a unit.
  void see_zero() { has_zero_ = true; }
  void set_decimal_point(char point) { decimal_point_ = point == '.' ? decimal_point_ : point; }
  void merge(const TextOrder& other);
  /// Gives the verdict, once all texts have been seen. Throws if they have no order that is surely right.
  void settle(const std::string& column);

  /// Before the verdict: whether the texts so far may come to need another order than that of their bytes.
  bool by_meaning() const;
  /// After the verdict: whether it has seen a 0, and texts that are not sizes.
  bool has_stray_zero() const {
    return has_zero_ && (!by_meaning() || example(Quantity::Kind::size).empty());
  }
  /// Nothing for a text that is no quantity.
  std::optional<detail::Int128> meaning(std::string_view text) const;

  void serialize(auto& archive, unsigned /*version*/) {
    archive& words_& quantities_& examples_& layout_& mixed_layouts_& decimal_point_& has_zero_;
  }

 private:
  /// With so many different words, a column is text, whatever else it holds.
  static constexpr std::size_t enough = 8;
  /// One for each `Quantity::Kind`, and the last for sizes whose unit may mean something else, as in `512B`.
  static constexpr std::size_t example_count = static_cast<std::size_t>(Quantity::Kind::no_time) + 2;

  bool fits_again(std::string_view text) {
    if (quantities_.size() < enough) remember(quantities_, text);
    return true;
  }
  bool see_other(std::string_view text);
  static void remember(std::vector<std::string>& texts, std::string_view text);
  const std::string& example(Quantity::Kind kind) const { return examples_[static_cast<std::size_t>(kind)]; }

  // Up to `enough` different ones of each.
  std::vector<std::string> words_;
  std::vector<std::string> quantities_;
  std::vector<std::string> examples_{example_count};
  std::optional<TimeLayout> layout_;  ///< Of the first time.
  bool mixed_layouts_ = false;        ///< Some text has another layout, or none.
  bool has_zero_ = false;
  char decimal_point_ = '.';
  std::optional<bool> verdict_;
};

/// For messages: a call such as "bytes(MaxRSS)", which makes numbers of a column's quantities.
std::string conversion_of(const std::string& column, Quantity::Kind kind);

}  // namespace fanin::table
