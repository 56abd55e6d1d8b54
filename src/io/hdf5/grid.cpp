#include "io/hdf5/grid.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <set>

namespace fanin::io::hdf5 {
namespace {

/// The leading axes of a dataset.
struct Extent {
  std::string name;
  const Variable* variable;
  Shape shape;

  std::string text() const { return fmt::format("{} ({})", detail::in_quotes(name), shape_text(shape)); }
};

using Axes = std::vector<std::size_t>;

bool share_scale(const std::vector<ScaleId>& some, const std::vector<ScaleId>& others) {
  return std::ranges::find_first_of(some, others) != some.end();
}

std::optional<Axes> axes_by_scales(const Extent& part, const Extent& whole) {
  Axes axes;
  for (std::size_t own = 0; own < part.shape.size(); ++own) {
    std::size_t axis = 0;
    while (axis < whole.shape.size() &&
           (!share_scale(part.variable->scales[own], whole.variable->scales[axis]) ||
            std::ranges::count(axes, axis) != 0)) {
      ++axis;
    }
    if (axis == whole.shape.size()) return std::nullopt;
    if (part.shape[own] != whole.shape[axis] && !part.variable->is_bare_dimension) return std::nullopt;
    axes.push_back(axis);
  }
  return axes;
}

/// Maps the axes of `part` to those of `whole`: by dimension scale, or else by position if the shapes are
/// equal.
std::optional<Axes> axes_within(const Extent& part, const Extent& whole) {
  if (auto axes = axes_by_scales(part, whole)) return axes;
  if (part.shape != whole.shape) return std::nullopt;
  Axes axes(part.shape.size());
  std::iota(axes.begin(), axes.end(), 0);
  const bool differ = std::ranges::any_of(axes, [&](std::size_t axis) {
    const auto& own = part.variable->scales[axis];
    const auto& other = whole.variable->scales[axis];
    return !own.empty() && !other.empty() && !share_scale(own, other);
  });
  return differ ? std::nullopt : std::optional(axes);
}

/// The datasets that could define a table's rows: all but dimension scales and bounds variables.
std::vector<Extent> data_extents(Catalog& catalog) {
  std::set<std::string> bounds;
  for (const Catalog::Member& member : catalog.members()) {
    for (const std::string& name : member.variable->bounds) bounds.insert(name);
  }
  std::vector<Extent> extents;
  for (const auto& [name, variable] : catalog.members()) {
    if (variable->is_scale || variable->shape.empty() || bounds.contains(name)) continue;
    Shape shape = variable->shape;
    const bool components = shape.size() == 2 && variable->scales.back().empty() && !name.empty();
    if (components || variable->is_letters) shape.pop_back();
    extents.push_back({name, variable, shape});
  }
  return extents;
}

const Extent& most_axes(const std::vector<Extent>& extents) {
  return *std::ranges::max_element(extents, {}, [](const Extent& extent) {
    return std::tuple(extent.shape.size(), !extent.variable->is_scale, extent.variable->has_scales());
  });
}

/// The one grid, if any, that has all of `scales` and contains every other grid that has them.
std::optional<Extent> table_extent(Catalog& catalog, const std::vector<Extent>& scales) {
  std::vector<Extent> extents = data_extents(catalog);
  std::erase_if(extents, [&](const Extent& extent) {
    return !std::ranges::all_of(
        scales, [&](const Extent& scale) { return axes_by_scales(scale, extent).has_value(); });
  });
  if (extents.empty()) return std::nullopt;
  const Extent& whole = most_axes(extents);
  for (const Extent& extent : extents) {
    if (axes_within(extent, whole)) continue;
    throw detail::input_error(fmt::format(
        "{}: {} and {} differ in their rows, so name the column to count, as in {}", catalog.place(),
        whole.text(), extent.text(), detail::setting("agg", "count:" + detail::printable(whole.name))));
  }
  return whole;
}

Error mismatch(const Catalog& catalog, const Extent& part, const Extent& whole) {
  std::string cause = part.shape == whole.shape ? "lie along different dimensions" : "differ in length";
  if (whole.shape.size() > part.shape.size()) {
    cause = whole.variable->has_scales() ? "do not share dimensions of one length"
                                         : fmt::format("differ in shape (for one component, write {}[0])",
                                                       detail::printable(whole.name));
  }
  return detail::input_error(
      fmt::format("{}: the columns {} and {} {}", catalog.place(), whole.text(), part.text(), cause));
}

}  // namespace

Grid find_grid(Catalog& catalog, std::span<const StoredColumn> columns) {
  std::vector<Extent> extents;
  for (const StoredColumn& column : columns)
    extents.push_back({column.name, column.variable, column.shape()});

  std::optional<Extent> whole;
  if (std::ranges::all_of(
          extents, [](const Extent& extent) { return extent.variable->is_scale || extent.shape.empty(); })) {
    whole = table_extent(catalog, extents);
  }
  if (!whole && extents.empty()) {
    std::vector<Extent> members;
    for (const auto& [name, variable] : catalog.members())
      members.push_back({name, variable, variable->shape});
    whole = most_axes(members);
  }
  if (!whole) whole = most_axes(extents);

  Grid grid{whole->shape.empty() ? Shape{1} : whole->shape, whole->variable, {}};
  for (const Extent& extent : extents) {
    auto axes = axes_within(extent, *whole);
    if (!axes) throw mismatch(catalog, extent, *whole);
    grid.axes.push_back(std::move(*axes));
  }
  return grid;
}

}  // namespace fanin::io::hdf5
