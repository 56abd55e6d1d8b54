#include <algorithm>
#include <deque>
#include <set>

#include "fanin/detail/codec/codec.hpp"
#include "io/hdf5/attribute.hpp"
#include "io/hdf5/file_layout.hpp"
#include "io/hdf5_module.hpp"
#include "io/output/column_spool.hpp"
#include "io/output/dataset_cells.hpp"
#include "io/output/parts.hpp"
#include "io/output/writer.hpp"

namespace fanin::io::output {
namespace {

using hdf5::Handle;

/// HDF5 reads "/" and "." as paths, and the names in a group must differ.
std::vector<std::string> dataset_names(const std::vector<OutputColumn>& columns) {
  std::multiset<std::string> taken;
  for (const OutputColumn& column : columns) taken.insert(column.name);
  std::vector<std::string> names;
  std::set<std::string> used;
  for (const OutputColumn& column : columns) {
    std::string stem = column.name.empty() || column.name == "." ? "_" : column.name;
    std::ranges::replace_if(
        stem, [](char letter) { return letter == '/' || letter == '\0'; }, '_');
    std::string name = stem;
    for (int copy = 2; used.contains(name) || (name != column.name && taken.contains(name)); ++copy) {
      name = stem + "_" + std::to_string(copy);
    }
    used.insert(name);
    names.push_back(name);
  }
  return names;
}

Handle type_of(const DatasetCells& cells) {
  switch (cells.type) {
    case DatasetCells::Type::int64: return Handle(H5Tcopy(H5T_NATIVE_INT64));
    case DatasetCells::Type::uint64: return Handle(H5Tcopy(H5T_NATIVE_UINT64));
    case DatasetCells::Type::float64: return Handle(H5Tcopy(H5T_NATIVE_DOUBLE));
    default: return hdf5::string_type(cells.bytes);
  }
}

class Hdf5Writer : public Writer {
 public:
  Hdf5Writer(const Destination& destination, const std::vector<OutputColumn>& columns)
      : destination_(destination),
        comm_(destination.runtime().comm),
        columns_(columns),
        summaries_(columns.size()) {
    for (std::size_t i = 0; i < columns.size(); ++i) spools_.emplace_back(destination.runtime().memory);
  }

  void write(int part, std::size_t rows, std::span<const Column> columns) override {
    parts_.add(part, rows);
    for (std::size_t i = 0; i < columns.size(); ++i) {
      summaries_[i].add(rows, columns[i], spools_[i].write(rows, columns[i]));
    }
  }

  void commit() override {
    merge_over_ranks(comm_, summaries_, [](ColumnSummary& all, const ColumnSummary& one) { all.merge(one); });
    const Arrangement arrangement(comm_, parts_);
    for (std::size_t i = 0; i < columns_.size(); ++i)
      cells_.emplace_back(columns_[i].name, summaries_[i], columns_[i].kind, arrangement.size());

    std::vector<std::uint64_t> offsets;
    const FileLayout layout = comm_.rank() == 0 ? lay_out(arrangement.size(), offsets) : FileLayout();
    detail::ByteBuffer announced = detail::to_bytes(offsets);
    comm_.broadcast(announced, 0);
    offsets = detail::from_bytes<std::vector<std::uint64_t>>(announced.view());
    destination_.file().write(layout, [&](const SharedFile::Access& access) {
      for (std::size_t i = 0; i < columns_.size(); ++i) write_column(i, arrangement, access, offsets[i]);
    });
  }

 private:
  /// Adds to `offsets` where each column's values start.
  FileLayout lay_out(hsize_t rows, std::vector<std::uint64_t>& offsets) const {
    const Handle creation(H5Pcreate(H5P_FILE_CREATE));
    hdf5::check(H5Pset_link_creation_order(creation, H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED));
    hdf5::check(H5Pset_obj_track_times(creation, false));
    const std::vector<std::string> names = dataset_names(columns_);
    return hdf5::lay_out_file(creation, [&](hid_t file) {
      hdf5::write_attribute(file, "command", destination_.spec().command);
      hdf5::write_attribute(file, "fanin_version", FANIN_VERSION);
      for (std::size_t i = 0; i < names.size(); ++i) {
        const Handle type = type_of(cells_[i]);
        const Handle dataset = hdf5::reserve_dataset(file, names[i], type, {rows});
        if (cells_[i].fill) hdf5::write_attribute(dataset, "_FillValue", type, &*cells_[i].fill);
        if (names[i] != columns_[i].name) hdf5::write_attribute(dataset, "long_name", columns_[i].name);
        offsets.push_back(hdf5::values_offset(dataset));
      }
    });
  }

  void write_column(std::size_t index, const Arrangement& arrangement, const SharedFile::Access& access,
                    std::uint64_t offset) {
    const DatasetCells& cells = cells_[index];
    ColumnSpool::Reader reader(spools_[index]);
    std::size_t row = 0;
    std::size_t rows = 0;
    const auto fill = [&](char* into, std::size_t wanted) {
      while (wanted != 0) {
        if (row == rows) std::tie(row, rows) = std::pair(0, reader.next());
        const std::size_t count = std::min(wanted, rows - row);
        cells.store(reader.column(), row, count, into);
        into += count * cells.bytes;
        row += count;
        wanted -= count;
      }
    };
    arrangement.write(access, offset, cells.bytes, fill);
  }

  const Destination& destination_;
  detail::Communicator& comm_;
  std::vector<OutputColumn> columns_;
  std::vector<ColumnSummary> summaries_;
  std::vector<DatasetCells> cells_;
  std::deque<ColumnSpool> spools_;
  Parts parts_;
};

}  // namespace

}  // namespace fanin::io::output

namespace fanin::io::hdf5 {

std::unique_ptr<output::Writer> writer(const output::Destination& destination,
                                       const std::vector<OutputColumn>& columns) {
  return std::make_unique<output::Hdf5Writer>(destination, columns);
}

}  // namespace fanin::io::hdf5
