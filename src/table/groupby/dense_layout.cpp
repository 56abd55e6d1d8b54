#include "table/groupby/dense_layout.hpp"

#include <algorithm>

namespace fanin::table {
namespace {

/// The positions on one axis of a layout that another has too, in the other's order.
struct AxisMoves {
  std::size_t count = 1;
  Group from = 0;
  Group from_stride = 0;
  Group to = 0;
  Group to_stride = 0;
  std::vector<std::pair<Group, Group>> recoded;  ///< If the codes differ: offsets in the other, and here.

  std::pair<Group, Group> operator[](std::size_t i) const {
    return recoded.empty() ? std::pair<Group, Group>(to + i * to_stride, from + i * from_stride) : recoded[i];
  }
};

class MoveLister {
 public:
  MoveLister(const char* rows, std::size_t rows_stride, std::size_t most, DenseLayout::VisitMoves visit)
      : rows_(rows), rows_stride_(rows_stride), from_(most), to_(most), visit_(visit) {}

  void list(std::span<const AxisMoves> axes, Group to, Group from) {
    const AxisMoves& axis = axes.front();
    for (std::size_t i = 0; i < axis.count && axes.size() > 1; ++i)
      list(axes.subspan(1), to + axis[i].first, from + axis[i].second);
    for (std::size_t i = 0; i < axis.count && axes.size() == 1;) {
      const std::size_t end = std::min(axis.count, i + from_.size() - count_);
      if (axis.recoded.empty()) {
        add(end - i, [to = to + axis[i].first, from = from + axis[i].second, to_stride = axis.to_stride,
                      from_stride = axis.from_stride](Group step) {
          return std::pair(to + step * to_stride, from + step * from_stride);
        });
      } else {
        add(end - i, [=, moves = &axis.recoded[i]](Group step) {
          return std::pair(to + moves[step].first, from + moves[step].second);
        });
      }
      i = end;
      if (count_ == from_.size()) flush();
    }
  }

  void flush() {
    if (count_ > 0) visit_({from_.data(), count_}, {to_.data(), count_});
    count_ = 0;
  }

 private:
  /// Lists those of the next moves whose places hold a group. `move(step)` gives where one goes, and from
  /// where.
  template <class Move>
  void add(std::size_t moves, Move move) {
    Group* to = to_.data();
    Group* from = from_.data();
    const char* rows = rows_;
    const std::size_t stride = rows_stride_;
    std::size_t count = count_;
#pragma GCC unroll 4
    for (Group step = 0; step < moves; ++step) {
      const auto [there, here] = move(step);
      to[count] = there;
      from[count] = here;
      count += detail::load<std::int64_t>(rows + here * stride) != 0 ? 1 : 0;
    }
    count_ = count;
  }

  const char* rows_;
  std::size_t rows_stride_;
  std::vector<Group> from_;
  std::vector<Group> to_;
  std::size_t count_ = 0;
  DenseLayout::VisitMoves visit_;
};

}  // namespace

std::optional<DenseLayout> DenseLayout::of(std::vector<CodeRange> ranges, std::vector<std::size_t> order,
                                           std::uint64_t most) {
  DenseLayout layout;
  layout.strides_.resize(ranges.size());
  layout.places_ = 1;
  for (std::size_t i = order.size(); i-- > 0;) {
    layout.strides_[order[i]] = static_cast<Group>(layout.places_);
    if (__builtin_mul_overflow(layout.places_, ranges[order[i]].count, &layout.places_) ||
        layout.places_ > std::min(most, most_places))
      return std::nullopt;
  }
  layout.ranges_ = std::move(ranges);
  layout.order_ = std::move(order);
  return layout;
}

bool DenseLayout::extends(const DenseLayout& smaller) const {
  return smaller.places_ == 0 || std::ranges::all_of(order_, [&](std::size_t key) {
           const CodeRange& range = smaller.ranges_[key];
           return ranges_[key].first == range.first &&
                  (strides_[key] == smaller.strides_[key] || range.count == 1);
         });
}

void DenseLayout::positions(std::size_t key, std::span<const Group> places, std::uint32_t* into) const {
  const Group stride = strides_[key];
  const auto count = static_cast<Group>(ranges_[key].count);
  if (!places.empty() && places.back() - places.front() + 1 == places.size()) {
    // The positions of consecutive places rise along a line of the fastest axis, and stay the same on the
    // others.
    const Group line = stride == 1 ? count : stride;
    const Group steps = stride == 1 ? UINT32_MAX : 0;
    for (Group place = places.front(), length = 0; place <= places.back(); place += length, into += length) {
      const Group position = place / stride % count;
      length = std::min(line - place % line, places.back() - place + 1);
#pragma omp simd
      for (Group i = 0; i < length; ++i) into[i] = position + (i & steps);
    }
    return;
  }
  // Places mostly follow each other closely, which spares the divisions.
  Group start = 0;  // Of the line along this axis, or of the places that have the last position.
  Group position = 0;
  for (const Group place : places) {
    if (stride == 1) {
      if (place - start >= count) start = place - place % count;
      position = place - start;
    } else if (place - start >= stride) {
      start = place - place % stride;
      position = place / stride % count;
    }
    *into++ = position;
  }
}

void DenseLayout::moves_to(const DenseLayout& other, const Recoding& recoding, const char* rows,
                           std::size_t rows_stride, std::size_t most, VisitMoves visit) const {
  if (places_ == 0) return;
  std::vector<AxisMoves> axes(order_.empty() ? 1 : 0);
  for (const std::size_t key : other.order_) {
    AxisMoves& axis =
        axes.emplace_back(AxisMoves{.from_stride = strides_[key], .to_stride = other.strides_[key]});
    const CodeRange& own = ranges_[key];
    const CodeRange& others = other.ranges_[key];
    if (recoding.empty() || recoding[key].empty()) {
      const std::int64_t first = std::max(own.first, others.first);
      axis.count = static_cast<std::size_t>(std::min(own.end(), others.end()) - first);
      axis.from = (first - own.first) * axis.from_stride;
      axis.to = (first - others.first) * axis.to_stride;
      continue;
    }
    axis.count = std::min<std::size_t>(own.count, recoding[key].size());
    for (Group code = 0; code < axis.count; ++code)
      axis.recoded.emplace_back(recoding[key][code] * axis.to_stride, code * axis.from_stride);
    std::ranges::sort(axis.recoded);
  }
  MoveLister lister(rows, rows_stride, most, visit);
  lister.list(axes, 0, 0);
  lister.flush();
}

}  // namespace fanin::table
