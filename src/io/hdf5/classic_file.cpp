#include "io/hdf5/classic_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <atomic>

#include "io/classic_netcdf.hpp"
#include "io/hdf5/attribute.hpp"
#include "io/hdf5/classic_extent.hpp"
#include "io/hdf5/netcdf.hpp"
#include "io/hdf5/new_dimensions.hpp"

namespace fanin::io::hdf5 {
namespace {

/// HDF5 must not find this name on disk or among its open files. No real file's name ends in a slash.
std::string outline_name(const std::string& path) {
  static std::atomic<std::uint64_t> outlines = 0;
  return fmt::format("{}//{}/", path, outlines++);
}

/// An index of attributes takes longer to build than it saves.
void keep_attributes_in_header(hid_t creation) {
  constexpr unsigned most = 1000;
  check(H5Pset_attr_phase_change(creation, most, most));
}

Handle empty_outline(const std::string& path) {
  const Handle creation(H5Pcreate(H5P_FILE_CREATE));
  check(H5Pset_link_creation_order(creation, H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED));
  keep_attributes_in_header(creation);
  const Handle access(H5Pcreate(H5P_FILE_ACCESS));
  check(H5Pset_fapl_core(access, 64 << 10, false));
  check(H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18));  // For attributes of over 64 KiB.
  return Handle(H5Fcreate(outline_name(path).c_str(), H5F_ACC_TRUNC, creation, access));
}

void copy_attribute(hid_t object, const ClassicHeader::Attribute& attribute) {
  const auto& [name, type, bytes] = attribute;
  if (type == H5T_C_S1) return write_attribute(object, name.c_str(), bytes);
  if (!bytes.empty()) write_list(object, name.c_str(), type, bytes.size() / H5Tget_size(type), bytes.data());
}

/// A file that was converted from netCDF-4 may still have that format's internal attributes.
bool is_reserved(const std::string& attribute) {
  constexpr std::array<std::string_view, 5> names{"CLASS", "NAME", "DIMENSION_LIST", "REFERENCE_LIST",
                                                  classic_place_attribute};
  return attribute.starts_with("_Netcdf4") || std::ranges::count(names, attribute) != 0;
}

std::string dataset_name(const ClassicHeader::Variable& variable, const ClassicHeader& header) {
  const auto namesake = std::ranges::find(header.dimensions, variable.name, &ClassicHeader::Dimension::name);
  const bool is_scale =
      !variable.dimensions.empty() && variable.dimensions.front() == namesake - header.dimensions.begin();
  return namesake == header.dimensions.end() || is_scale ? variable.name
                                                         : std::string(non_coordinate_prefix) + variable.name;
}

void add_variable(hid_t outline, const ClassicHeader::Variable& variable, const ClassicHeader& header,
                  NewDimensions& dimensions) {
  const Handle creation(H5Pcreate(H5P_DATASET_CREATE));
  keep_attributes_in_header(creation);
  // The header does not say whether the writer filled the variable, which it does by default.
  if (const auto fill = default_fill(variable.type))
    check(H5Pset_fill_value(creation, H5T_NATIVE_LDOUBLE, &*fill));
  const Shape shape = dimensions.shape(variable.dimensions);
  const Handle space(H5Screate_simple(static_cast<int>(shape.size()), shape.data(), nullptr));
  const std::string name = dataset_name(variable, header);
  const Handle dataset(
      H5Dcreate2(outline, name.c_str(), variable.type, space, H5P_DEFAULT, creation, H5P_DEFAULT));
  const std::array<std::uint64_t, 2> place{variable.address, variable.has_records ? header.record_bytes : 0};
  write_list(dataset, classic_place_attribute, H5T_NATIVE_UINT64, place.size(), place.data());
  for (const ClassicHeader::Attribute& attribute : variable.attributes) {
    if (!is_reserved(attribute.name)) copy_attribute(dataset, attribute);
  }
  if (!shape.empty()) dimensions.use(name, variable.dimensions);
}

}  // namespace

Handle open_file_or_outline(const std::string& path) {
  const detail::File file(path, O_RDONLY);
  std::array<char, 4> head{};
  if (!is_classic_netcdf({head.data(), file.read_at(0, head.data(), head.size())}))
    return open_for_reading(path);

  ClassicHeader header = ClassicHeader::read(file);
  require_whole(file, header);
  Handle outline = empty_outline(path);
  try {
    NewDimensions dimensions(outline);
    for (const auto& [name, length] : header.dimensions) dimensions.add(name, length);
    for (const ClassicHeader::Attribute& attribute : header.attributes) copy_attribute(outline, attribute);
    for (const ClassicHeader::Variable& variable : header.variables)
      add_variable(outline, variable, header, dimensions);
    dimensions.write();
  } catch (const Error& error) {
    throw detail::input_error(
        fmt::format("{} has a name or a shape that netCDF does not allow ({})", file.name(), error.what()));
  }
  return outline;
}

std::optional<ClassicPlace> classic_place(hid_t dataset) {
  const std::vector<AttributeValue> numbers = read_attribute(dataset, classic_place_attribute);
  if (numbers.size() != 2 || !std::holds_alternative<Int128>(numbers[0])) return std::nullopt;
  return ClassicPlace{static_cast<std::uint64_t>(std::get<Int128>(numbers[0])),
                      static_cast<std::uint64_t>(std::get<Int128>(numbers[1]))};
}

std::string file_path_of(hid_t object) {
  const std::string name =
      read_name([&](char* into, std::size_t size) { return H5Fget_name(object, into, size); });
  return name.substr(0, name.ends_with('/') ? name.rfind("//") : std::string::npos);
}

}  // namespace fanin::io::hdf5
