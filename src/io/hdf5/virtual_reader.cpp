#include "io/hdf5/virtual_reader.hpp"

#include <vector>

#include "io/hdf5/field.hpp"

namespace fanin::io::hdf5 {
namespace {

bool overlap(const Box& box, const Shape& first, const Shape& last) {
  for (std::size_t axis = 0; axis < first.size(); ++axis) {
    if (last[axis] < box.start[axis] || first[axis] >= box.start[axis] + box.size[axis]) return false;
  }
  return true;
}

}  // namespace

void VirtualReader::read(hid_t in_memory, hid_t wanted, char* into) {
  std::erase_if(open_, [&](const auto& source) { return source.second.last_read < reads_; });
  ++reads_;
  read(layout_, in_memory, wanted, into);
}

void VirtualReader::read(const VirtualLayout& layout, hid_t in_memory, hid_t wanted, char* into) {
  Shape first(check(H5Sget_simple_extent_ndims(wanted)));
  Shape last = first;
  if (!first.empty()) check(H5Sget_select_bounds(wanted, first.data(), last.data()));
  bool filled = false;
  for (const Mapping& mapping : layout.mappings) {
    if (!overlap(mapping.bounds, first, last)) continue;
    const Handle in_source(H5Sselect_project_intersection(mapping.cells, mapping.source_cells, wanted));
    const hssize_t count = check(H5Sget_select_npoints(in_source));
    if (count == 0) continue;
    const bool covers = count == H5Sget_select_npoints(wanted);
    if (!std::exchange(filled, true) && !covers) fill(layout, in_memory, into);
    const Handle part(covers ? H5Scopy(in_memory)
                             : H5Sselect_project_intersection(wanted, in_memory, mapping.cells));
    const InputFile& file = own_copy(mapping);
    if (mapping.nested) {
      read(*mapping.nested, part, in_source, into);
    } else if (H5Dread(open(mapping), type_, part, in_source, transfer_, into) < 0) {
      throw last_error(detail::printable(mapping.file.path + ", " + mapping.dataset) + " cannot be read",
                       Error::Kind::input);
    }
    require_unchanged(file);
  }
  if (!filled) fill(layout, in_memory, into);
}

void VirtualReader::fill(const VirtualLayout& layout, hid_t in_memory, char* into) const {
  std::vector<char> element(H5Tget_size(type_));
  H5D_fill_value_t given = H5D_FILL_VALUE_UNDEFINED;
  check(H5Pfill_value_defined(layout.creation, &given));
  if (given == H5D_FILL_VALUE_USER_DEFINED && !has_references(type_))
    check(H5Pget_fill_value(layout.creation, type_, element.data()));
  const Handle bytes(H5Tcreate(H5T_OPAQUE, element.size()));
  check(H5Dfill(element.data(), bytes, into, bytes, in_memory));
}

/// Another host may have found the source, in a copy of its own that has another ctime.
const InputFile& VirtualReader::own_copy(const Mapping& mapping) {
  if (const auto known = own_copies_.find(&mapping); known != own_copies_.end()) return known->second;
  const InputFile& found = mapping.file;
  const InputFile own = status_of(found.path).as_input(found.path);
  if (own.size != found.size || own.modified_ns != found.modified_ns) {
    throw detail::input_error(
        detail::printable(found.path) +
        ", a source of a virtual dataset, changed while the job ran, or differs between hosts");
  }
  return own_copies_[&mapping] = own;
}

hid_t VirtualReader::open(const Mapping& mapping) {
  constexpr std::size_t most_open = 32;
  if (!open_.contains(&mapping)) {
    // Sources are visited in one order, so the first ones stay for the next read.
    if (open_.size() == most_open) open_.erase(std::prev(open_.end()));
    Handle dataset(H5Dopen2(open_for_reading(mapping.file.path), mapping.dataset.c_str(), H5P_DEFAULT),
                   detail::printable(mapping.file.path));
    open_[&mapping].dataset = std::move(dataset);
  }
  OpenSource& source = open_[&mapping];
  source.last_read = reads_;
  return source.dataset;
}

}  // namespace fanin::io::hdf5
