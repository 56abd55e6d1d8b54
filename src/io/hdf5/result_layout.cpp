#include "io/hdf5/result_layout.hpp"

#include <algorithm>

#include "io/hdf5/attribute.hpp"
#include "io/hdf5/file_layout.hpp"
#include "io/hdf5/new_dimensions.hpp"
#include "io/output/dataset_names.hpp"

namespace fanin::io::hdf5 {
namespace {

using output::DatasetCells;
using output::PendingDataset;
using Datasets = std::deque<PendingDataset>;

Handle stored_type(const DatasetCells& cells) {
  switch (cells.type) {
    case DatasetCells::Type::int64: return Handle(H5Tcopy(H5T_NATIVE_INT64));
    case DatasetCells::Type::uint64: return Handle(H5Tcopy(H5T_NATIVE_UINT64));
    case DatasetCells::Type::float32: return Handle(H5Tcopy(H5T_NATIVE_FLOAT));
    case DatasetCells::Type::float64: return Handle(H5Tcopy(H5T_NATIVE_DOUBLE));
    default: return string_type(cells.bytes);
  }
}

std::vector<std::string> column_names(const Datasets& datasets) {
  std::vector<std::string> names;
  for (const PendingDataset& dataset : datasets) names.push_back(dataset.column.name);
  return names;
}

Handle add_column(hid_t file, const std::string& name, const PendingDataset& pending, hid_t type,
                  const std::vector<hsize_t>& shape) {
  const OutputColumn& column = pending.column;
  Handle dataset = reserve_dataset(file, name, type, shape);
  if (pending.cells->fill) write_attribute(dataset, "_FillValue", type, &*pending.cells->fill);
  if (name != column.name) write_attribute(dataset, "long_name", column.name);
  if (!column.units.empty()) write_attribute(dataset, "units", column.units);
  if (!column.calendar.empty()) write_attribute(dataset, "calendar", column.calendar);
  return dataset;
}

std::vector<std::uint64_t> add_plain_datasets(hid_t file, const Datasets& datasets, hsize_t rows) {
  const std::vector<std::string> names = output::dataset_names(column_names(datasets), Format::hdf5);
  std::vector<std::uint64_t> offsets;
  for (std::size_t i = 0; i < names.size(); ++i) {
    const Handle type = stored_type(*datasets[i].cells);
    offsets.push_back(values_offset(add_column(file, names[i], datasets[i], type, {rows})));
  }
  return offsets;
}

/// Text is stored as character arrays, because variable-length strings have no fixed offset in the file.
Handle add_variable(hid_t file, const std::string& name, const PendingDataset& pending,
                    const std::vector<hsize_t>& shape) {
  const DatasetCells::Type cells = pending.cells->type;
  const bool is_text = cells == DatasetCells::Type::string;
  const Handle type = is_text ? Handle(H5Tcopy(H5T_C_S1)) : stored_type(*pending.cells);
  Handle variable = add_column(file, name, pending, type, shape);
  if (is_text) write_attribute(variable, "_Encoding", "utf-8");
  const bool is_float = cells == DatasetCells::Type::float32 || cells == DatasetCells::Type::float64;
  if (is_float && (!pending.column.dimension || (pending.summary.kinds & bit(Kind::missing)) != 0)) {
    double missing = 0;
    pending.cells->store({}, 0, 1, reinterpret_cast<char*>(&missing));
    write_attribute(variable, "_FillValue", type, &missing);
  }
  return variable;
}

std::vector<std::uint64_t> add_variables(hid_t file, const Datasets& datasets,
                                         const std::vector<std::uint64_t>& shape) {
  const std::size_t count = datasets.size();
  std::vector<std::string> names = column_names(datasets);
  for (std::size_t i = 0; i < count; ++i) names.push_back(names[i] + "_length");
  names.emplace_back("row");
  names = output::dataset_names(names, Format::netcdf);

  NewDimensions dimensions(file);
  std::vector<int> grid;
  for (std::size_t i = 0; i < count; ++i) {
    if (datasets[i].column.dimension) grid.push_back(dimensions.add(names[i], shape[grid.size()]));
  }
  if (grid.empty()) grid.push_back(dimensions.add(names.back(), shape.front()));

  std::vector<std::uint64_t> offsets;
  auto next_key = grid.begin();
  for (std::size_t i = 0; i < count; ++i) {
    const DatasetCells& cells = *datasets[i].cells;
    std::vector<int> own = datasets[i].column.dimension ? std::vector{*next_key++} : grid;
    if (cells.type == DatasetCells::Type::string)
      own.push_back(dimensions.add(names[count + i], cells.bytes));
    offsets.push_back(values_offset(add_variable(file, names[i], datasets[i], dimensions.shape(own))));
    dimensions.use(names[i], own);
  }
  dimensions.write();
  return offsets;
}

}  // namespace

ResultLayout lay_out_result(const OutputSpec& spec, const Datasets& datasets,
                            const std::vector<std::uint64_t>& shape) {
  const Handle creation(H5Pcreate(H5P_FILE_CREATE));
  check(H5Pset_link_creation_order(creation, H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED));
  check(H5Pset_obj_track_times(creation, false));
  ResultLayout layout;
  layout.file = lay_out_file(creation, [&](hid_t file) {
    write_attribute(file, "command", spec.command);
    write_attribute(file, "fanin_version", FANIN_VERSION);
    layout.offsets = spec.format == Format::netcdf ? add_variables(file, datasets, shape)
                                                   : add_plain_datasets(file, datasets, shape.front());
  });
  return layout;
}

}  // namespace fanin::io::hdf5
