#include "io/hdf5/variable.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "io/hdf5/attribute.hpp"

namespace fanin::io::hdf5 {
namespace {

std::vector<Filter> filters_of(hid_t creation) {
  std::vector<Filter> filters;
  for (int i = 0; i < H5Pget_nfilters(creation); ++i) {
    std::array<char, 80> name{};
    const H5Z_filter_t id =
        H5Pget_filter2(creation, i, nullptr, nullptr, nullptr, name.size() - 1, name.data(), nullptr);
    filters.push_back({check(id), name.data()});
  }
  return filters;
}

std::vector<std::vector<ScaleId>> attached_scales(hid_t dataset, std::size_t axes) {
  std::vector<std::vector<ScaleId>> scales(axes);
  if (H5Aexists(dataset, "DIMENSION_LIST") <= 0) return scales;
  const Handle attribute(H5Aopen(dataset, "DIMENSION_LIST", H5P_DEFAULT));
  const Handle type(H5Tvlen_create(H5T_STD_REF_OBJ));
  std::vector<hvl_t> lists(axes);
  if (H5Sget_simple_extent_npoints(Handle(H5Aget_space(attribute))) != std::ssize(lists)) return scales;
  check(H5Aread(attribute, type, lists.data()));
  for (std::size_t axis = 0; axis < axes; ++axis) {
    const auto* first = static_cast<const ScaleId*>(lists[axis].p);
    scales[axis].assign(first, first + lists[axis].len);
    H5free_memory(lists[axis].p);
  }
  return scales;
}

std::vector<std::string> bounds_names(hid_t coordinate) {
  std::vector<std::string> names;
  for (const char* role : {"bounds", "climatology"}) {
    if (const auto path = text_attribute(coordinate, role))
      names.push_back(path->substr(path->rfind('/') + 1));
  }
  return names;
}

}  // namespace

Variable::Variable(Handle opened, std::function<hid_t()> reopen)
    : dataset(std::move(reopen), std::move(opened)),
      path(path_of(dataset)),
      stored_shape(shape_of(dataset)),
      shape(stored_shape),
      layout(H5Pget_layout(creation)),
      filters(filters_of(creation)),
      classic(classic_place(dataset)),
      scales(attached_scales(dataset, shape.size())),
      is_scale(!shape.empty() && is_dimension_scale(dataset)),
      is_bare_dimension(is_scale && lacks_coordinates(dataset)),
      bounds(bounds_names(dataset)) {
  if (layout == H5D_CHUNKED) {
    chunk.resize(shape.size());
    check(H5Pget_chunk(creation, static_cast<int>(chunk.size()), chunk.data()));
  }
  if (is_scale) scales.front().push_back(scale_id(dataset));
}

void Variable::close() const {
  creation.close();
  type.close();
  dataset.close();
}

bool Variable::has_scales() const {
  return std::ranges::any_of(scales, [](const auto& attached) { return !attached.empty(); });
}

Error Variable::error(const std::string& cause) const {
  return detail::input_error(detail::printable(file_path() + ", " + path + ": " + cause));
}

void Variable::require_filters() const {
  for (const Filter& filter : filters) {
    if (H5Zfilter_avail(filter.id) > 0) continue;
    throw error(
        fmt::format("it needs the HDF5 filter plug-in \"{}\" (number {}): install it and point "
                    "HDF5_PLUGIN_PATH at its folder, or save the dataset again with gzip",
                    filter.name.substr(0, filter.name.find(';')), filter.id));
  }
}

Shape shape_of(hid_t dataset) {
  const Handle space(H5Dget_space(dataset));
  if (H5Sget_simple_extent_type(space) == H5S_NULL) return {0};
  Shape shape(check(H5Sget_simple_extent_ndims(space)));
  check(H5Sget_simple_extent_dims(space, shape.data(), nullptr));
  return shape;
}

bool is_compound(hid_t dataset) { return H5Tget_class(Handle(H5Dget_type(dataset))) == H5T_COMPOUND; }

bool is_dimension_scale(hid_t dataset) { return text_attribute(dataset, "CLASS") == "DIMENSION_SCALE"; }

bool lacks_coordinates(hid_t scale) {
  return scale >= 0 &&
         text_attribute(scale, "NAME").value_or("").starts_with("This is a netCDF dimension but not");
}

ScaleId scale_id(hid_t scale) {
  ScaleId id = 0;
  check(H5Rcreate(&id, scale, ".", H5R_OBJECT, -1));
  return id;
}

Handle open_scale(hid_t in_file, ScaleId scale) {
  return Handle::if_valid(H5Rdereference2(in_file, H5P_DEFAULT, H5R_OBJECT, &scale));
}

}  // namespace fanin::io::hdf5
