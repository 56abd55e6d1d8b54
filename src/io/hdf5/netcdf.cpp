#include "io/hdf5/netcdf.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <filesystem>

#include "io/hdf5/attribute.hpp"

namespace fanin::io::hdf5 {
namespace {

bool holds_characters(hid_t type) { return H5Tget_class(type) == H5T_STRING && H5Tget_size(type) == 1; }

/// An axis of a dataset that a scale is attached to.
struct ScaleUse {
  hobj_ref_t dataset;
  int axis;
};

std::vector<ScaleUse> uses_of(hid_t scale) {
  if (H5Aexists(scale, "REFERENCE_LIST") <= 0) return {};
  const Handle attribute(H5Aopen(scale, "REFERENCE_LIST", H5P_DEFAULT));
  const Handle type(H5Tcreate(H5T_COMPOUND, sizeof(ScaleUse)));
  check(H5Tinsert(type, "dataset", offsetof(ScaleUse, dataset), H5T_STD_REF_OBJ));
  check(H5Tinsert(type, "dimension", offsetof(ScaleUse, axis), H5T_NATIVE_INT));
  std::vector<ScaleUse> uses(check(H5Sget_simple_extent_npoints(Handle(H5Aget_space(attribute)))));
  if (uses.empty() || H5Aread(attribute, type, uses.data()) < 0) return {};
  return uses;
}

/// Looks in the variable's group, and in those above it.
std::optional<ScaleId> scale_numbered(const Variable& variable, const AttributeValue& number) {
  for (std::filesystem::path path = variable.path; path.has_relative_path();) {
    path = path.parent_path();
    const Handle group(H5Gopen2(variable.dataset, path.c_str(), H5P_DEFAULT));
    for (const std::string& name : link_names(group)) {
      const Handle scale = Handle::if_valid(H5Dopen2(group, name.c_str(), H5P_DEFAULT));
      if (!scale.empty() && is_dimension_scale(scale) &&
          read_attribute(scale, "_Netcdf4Dimid") == std::vector{number})
        return scale_id(scale);
    }
  }
  return std::nullopt;
}

/// A multidimensional variable with the name of its first dimension is stored as that dimension's scale. A
/// scale cannot have scales, so it lists its dimensions by id.
void attach_numbered_scales(Variable& variable) {
  const std::vector<AttributeValue> numbers = read_attribute(variable.dataset, "_Netcdf4Coordinates");
  if (numbers.size() != variable.shape.size()) return;
  for (std::size_t axis = 1; axis < numbers.size(); ++axis) {
    if (const auto scale = scale_numbered(variable, numbers[axis])) variable.scales[axis] = {*scale};
  }
  variable.is_scale = false;
}

}  // namespace

std::optional<Exact> default_fill(hid_t type) {
  const int bits = 8 * static_cast<int>(H5Tget_size(type));
  switch (H5Tget_class(type)) {
    case H5T_ENUM: return default_fill(Handle(H5Tget_super(type)));
    case H5T_FLOAT:
      return bits == 32 || bits == 64 ? std::optional<Exact>(9.969209968386869e36) : std::nullopt;
    case H5T_INTEGER: {
      if (bits > 64) return std::nullopt;
      const int from_edge = bits == 64 ? 2 : 1;
      return H5Tget_sign(type) == H5T_SGN_NONE ? std::ldexp(Exact{1}, bits) - from_edge
                                               : from_edge - std::ldexp(Exact{1}, bits - 1);
    }
    default: return std::nullopt;
  }
}

bool fills_with_default(hid_t dataset) {
  const auto usual = default_fill(Handle(H5Dget_type(dataset)));
  Exact fill = 0;
  return usual && H5Pget_fill_value(Handle(H5Dget_create_plist(dataset)), H5T_NATIVE_LDOUBLE, &fill) >= 0 &&
         fill == *usual;
}

bool is_netcdf_variable(hid_t dataset) {
  if (H5Aexists(dataset, "_Netcdf4Coordinates") > 0 || H5Aexists(dataset, "_Netcdf4Dimid") > 0) return true;
  // A netCDF variable has scales on all its dimensions, unlike a plain dataset that was added to the file.
  if (H5Aexists(dataset, "DIMENSION_LIST") <= 0 && !is_dimension_scale(dataset) && !shape_of(dataset).empty())
    return false;
  // Before version 4.4.1, netCDF did not write `_NCProperties`.
  return H5Aexists_by_name(dataset, "/", "_NCProperties", H5P_DEFAULT) > 0 ||
         H5Aexists_by_name(dataset, "/", "_nc3_strict", H5P_DEFAULT) > 0 || fills_with_default(dataset);
}

void NetcdfDimensions::complete(Variable& variable) {
  const std::size_t axes = variable.shape.size();
  if (axes > 1 && variable.shape.back() > 0 && holds_characters(variable.type)) {
    variable.is_letters = variable.is_scale ||
                          (!variable.scales.back().empty() && (H5Aexists(variable.dataset, "_Encoding") > 0 ||
                                                               dimension(variable, axes - 1).counts_letters));
  }
  if (variable.is_scale && axes > 1 && !variable.is_letters) attach_numbered_scales(variable);

  // netCDF extends a dataset only when it is written to. Compound records have no fill value for the
  // remainder.
  if (variable.chunk.empty() || !variable.has_scales()) return;
  if (H5Tget_class(variable.type) != H5T_STRING && !default_fill(variable.type)) return;
  Shape limits(axes);
  check(H5Sget_simple_extent_dims(Handle(H5Dget_space(variable.dataset)), nullptr, limits.data()));
  for (std::size_t axis = 0; axis < axes; ++axis) {
    if (limits[axis] != H5S_UNLIMITED || variable.scales[axis].empty()) continue;
    if (const Dimension& along = dimension(variable, axis); along.is_netcdf)
      variable.shape[axis] = std::max(variable.shape[axis], along.length);
  }
}

const NetcdfDimensions::Dimension& NetcdfDimensions::dimension(const Variable& user, std::size_t axis) {
  const ScaleId id = user.scales[axis].front();
  const auto [entry, is_new] = dimensions_.try_emplace({user.file_path(), id});
  Dimension& found = entry->second;
  const Handle scale = is_new ? open_scale(user.dataset, id) : Handle();
  if (scale.empty()) return found;

  const bool bare = lacks_coordinates(scale);
  const Shape own = shape_of(scale);
  found = {bare || is_netcdf_variable(scale), own.empty() ? 0 : own.front(), bare};
  for (const auto [reference, used_axis] : uses_of(scale)) {
    const Handle dataset = open_scale(scale, reference);
    const Shape shape = dataset.empty() ? Shape() : shape_of(dataset);
    if (used_axis < 0 || used_axis >= std::ssize(shape)) continue;
    found.length = std::max(found.length, shape[used_axis]);
    if (used_axis + 1 != std::ssize(shape) || !holds_characters(Handle(H5Dget_type(dataset))))
      found.counts_letters = false;
  }
  return found;
}

}  // namespace fanin::io::hdf5
