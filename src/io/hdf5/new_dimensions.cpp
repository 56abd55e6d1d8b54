#include "io/hdf5/new_dimensions.hpp"

#include <fmt/format.h>

#include <cstddef>

#include "io/hdf5/attribute.hpp"
#include "io/hdf5/file_layout.hpp"

namespace fanin::io::hdf5 {
namespace {

/// An element of a scale's REFERENCE_LIST. It has no padding, which would reach the file.
struct [[gnu::packed]] BackReference {
  hobj_ref_t dataset;
  int axis;
};

/// HDF5 recognises a dimension scale only if its attributes have this type.
void write_c_string(hid_t object, const char* name, const std::string& text) {
  const Handle type(H5Tcopy(H5T_C_S1));
  check(H5Tset_size(type, text.size() + 1));
  write_attribute(object, name, type, text.c_str());
}

hobj_ref_t reference_to(hid_t file, const std::string& name) {
  hobj_ref_t reference = 0;
  check(H5Rcreate(&reference, file, name.c_str(), H5R_OBJECT, H5I_INVALID_HID));
  return reference;
}

void write_back_references(hid_t scale, const std::vector<BackReference>& references) {
  if (references.empty()) return;
  const Handle type(H5Tcreate(H5T_COMPOUND, sizeof(BackReference)));
  check(H5Tinsert(type, "dataset", offsetof(BackReference, dataset), H5T_STD_REF_OBJ));
  check(H5Tinsert(type, "dimension", offsetof(BackReference, axis), H5T_NATIVE_INT));
  write_list(scale, "REFERENCE_LIST", type, references.size(), references.data());
}

}  // namespace

int NewDimensions::add(std::string name, hsize_t length) {
  dimensions_.push_back({std::move(name), length});
  return static_cast<int>(dimensions_.size()) - 1;
}

std::vector<hsize_t> NewDimensions::shape(const std::vector<int>& dimensions) const {
  std::vector<hsize_t> lengths;
  lengths.reserve(dimensions.size());
  for (const int number : dimensions) lengths.push_back(dimensions_[number].length);
  return lengths;
}

void NewDimensions::use(std::string variable, std::vector<int> dimensions) {
  Dimension& first = dimensions_[dimensions.front()];
  first.has_coordinates |= first.name == variable;
  users_.push_back({std::move(variable), std::move(dimensions)});
}

void NewDimensions::write() const {
  std::vector<hobj_ref_t> scales;
  for (const auto& [name, length, has_coordinates] : dimensions_) {
    const Handle scale = has_coordinates ? Handle(H5Dopen2(file_, name.c_str(), H5P_DEFAULT))
                                         : declare_dataset(file_, name, H5T_IEEE_F32BE, {length});
    write_c_string(scale, "CLASS", "DIMENSION_SCALE");
    write_c_string(scale, "NAME",
                   has_coordinates
                       ? name
                       : fmt::format("This is a netCDF dimension but not a netCDF variable.{:10}", length));
    const int number = static_cast<int>(scales.size());
    write_attribute(scale, "_Netcdf4Dimid", H5T_NATIVE_INT, &number);
    scales.push_back(reference_to(file_, name));
  }

  std::vector<std::vector<BackReference>> uses(scales.size());
  const Handle reference_list(H5Tvlen_create(H5T_STD_REF_OBJ));
  for (const auto& [name, numbers] : users_) {
    const Handle variable(H5Dopen2(file_, name.c_str(), H5P_DEFAULT));
    write_list(variable, "_Netcdf4Coordinates", H5T_NATIVE_INT, numbers.size(), numbers.data());
    if (dimensions_[numbers.front()].name == name) continue;  // A scale cannot have scales.
    std::vector<hvl_t> attached;
    for (const int number : numbers) {
      uses[number].push_back({reference_to(file_, name), static_cast<int>(attached.size())});
      attached.push_back({1, &scales[number]});
    }
    write_list(variable, "DIMENSION_LIST", reference_list, attached.size(), attached.data());
  }
  for (std::size_t i = 0; i < uses.size(); ++i)
    write_back_references(Handle(H5Dopen2(file_, dimensions_[i].name.c_str(), H5P_DEFAULT)), uses[i]);
}

}  // namespace fanin::io::hdf5
