#pragma once

#include <optional>
#include <vector>

#include "table/groupby/key_axis.hpp"

namespace fanin::table {

/// A dense array with an axis for each key. A group's number is its place there.
class DenseLayout {
 public:
  static constexpr std::uint64_t most_places = std::uint64_t{1} << 31;

  /// It has no places.
  DenseLayout() = default;
  /// `order` lists the keys from the slowest axis to the fastest. Nothing if it would have more than `most`
  /// places.
  static std::optional<DenseLayout> of(std::vector<CodeRange> ranges, std::vector<std::size_t> order,
                                       std::uint64_t most);

  std::size_t places() const { return places_; }
  const std::vector<std::size_t>& order() const { return order_; }
  const CodeRange& range(std::size_t key) const { return ranges_[key]; }
  Group stride(std::size_t key) const { return strides_[key]; }
  /// Whether all places of `smaller` have the same numbers here.
  bool extends(const DenseLayout& smaller) const;

  /// The positions on a key's axis of some rising places.
  void positions(std::size_t key, std::span<const Group> places, std::uint32_t* into) const;

  /// For each key, the code in another layout of each code here, or nothing if they are the same.
  using Recoding = std::vector<std::vector<Group>>;
  /// Gets some places of this layout, and those of the same keys in the other.
  using VisitMoves = detail::FunctionRef<void(std::span<const Group> from, std::span<const Group> to)>;
  /// Lists the places for which `rows` is not 0, up to `most` at a time, in the order of their places in
  /// `other`. All of them must have one.
  void moves_to(const DenseLayout& other, const Recoding& recoding, const char* rows, std::size_t rows_stride,
                std::size_t most, VisitMoves visit) const;

 private:
  std::vector<CodeRange> ranges_;
  std::vector<std::size_t> order_;
  std::vector<Group> strides_;
  std::size_t places_ = 0;
};

}  // namespace fanin::table
