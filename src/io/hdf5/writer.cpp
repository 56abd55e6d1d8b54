#include <algorithm>
#include <deque>
#include <exception>
#include <set>

#include "io/hdf5/attribute.hpp"
#include "io/hdf5/handle.hpp"
#include "io/hdf5_module.hpp"
#include "io/output/column_spool.hpp"
#include "io/output/dataset_cells.hpp"
#include "io/output/parts.hpp"
#include "io/output/whole_file.hpp"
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
        summaries_(columns.size()),
        failure_("cannot write " + detail::printable(destination.spec().path)) {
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
    constexpr std::uint64_t header_bytes = 4 << 10;
    std::uint64_t bytes = header_bytes + destination_.spec().command.size();
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      cells_.emplace_back(columns_[i].name, summaries_[i], columns_[i].kind, arrangement.size());
      bytes += header_bytes + cells_[i].bytes * arrangement.size();
    }
    destination_.write_file(bytes, [&](const std::string& partial, const detail::File* file) {
      write_partial(partial, file, bytes, arrangement);
    });
  }

 private:
  bool parallel() const { return destination_.reach() == Destination::Reach::all_ranks; }

  void write_partial(const std::string& partial, const detail::File* raw, std::uint64_t bytes,
                     const Arrangement& arrangement) {
    const bool opens = raw != nullptr;
    const hdf5::QuietErrors quiet;
    comm_.barrier();
    Handle file = opens ? create_file(partial) : Handle();
    // Closing a parallel file is collective. Nothing before it waits for another rank, and a rank that fails
    // closes the file like the others before it says so.
    std::exception_ptr failure;
    try {
      const std::vector<Handle> datasets =
          opens ? create_datasets(file, arrangement.size()) : std::vector<Handle>(columns_.size());
      // Creating the file gave its space back. HDF5 does not recover from a disk that is full when it closes.
      if (comm_.rank() == 0) reserve_space(*raw, bytes);
      for (std::size_t i = 0; i < columns_.size(); ++i) write_column(i, datasets[i], arrangement);
    } catch (...) {
      failure = std::current_exception();
    }
    const bool closed = !opens || H5Fclose(file.release()) >= 0;
    if (failure) std::rethrow_exception(failure);
    if (!closed) throw hdf5::last_error(failure_);
  }

  Handle create_file(const std::string& partial) const {
    const Handle creation(H5Pcreate(H5P_FILE_CREATE));
    hdf5::check(H5Pset_link_creation_order(creation, H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED));
    hdf5::check(H5Pset_obj_track_times(creation, false));
    const Handle access = hdf5::unlocked_access();
    // The format of 1.8 lifts the limit of 64 KiB on attributes, which a command with many inputs can pass.
    hdf5::check(H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18));
    if (parallel()) hdf5::check(H5Pset_fapl_mpio(access, comm_.handle(), MPI_INFO_NULL));
    return Handle(H5Fcreate(partial.c_str(), H5F_ACC_TRUNC, creation, access), failure_);
  }

  std::vector<Handle> create_datasets(hid_t file, hsize_t rows) const {
    hdf5::write_attribute(file, "command", destination_.spec().command);
    hdf5::write_attribute(file, "fanin_version", FANIN_VERSION);
    const Handle link(H5Pcreate(H5P_LINK_CREATE));
    hdf5::check(H5Pset_char_encoding(link, H5T_CSET_UTF8));
    const Handle creation(H5Pcreate(H5P_DATASET_CREATE));
    hdf5::check(H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER));
    hdf5::check(H5Pset_obj_track_times(creation, false));
    const Handle space(H5Screate_simple(1, &rows, nullptr));

    const std::vector<std::string> names = dataset_names(columns_);
    std::vector<Handle> datasets;
    for (std::size_t i = 0; i < names.size(); ++i) {
      const Handle type = type_of(cells_[i]);
      datasets.emplace_back(H5Dcreate2(file, names[i].c_str(), type, space, link, creation, H5P_DEFAULT),
                            failure_);
      if (cells_[i].fill) hdf5::write_attribute(datasets[i], "_FillValue", type, &*cells_[i].fill);
      if (names[i] != columns_[i].name) hdf5::write_attribute(datasets[i], "long_name", columns_[i].name);
    }
    return datasets;
  }

  void write_column(std::size_t index, hid_t dataset, const Arrangement& arrangement) {
    const DatasetCells& cells = cells_[index];
    const Handle type = type_of(cells);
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
    arrangement.deliver(cells.bytes, !parallel(), fill, [&](hsize_t first, std::string_view bytes) {
      const hsize_t count = bytes.size() / cells.bytes;
      const Handle in_memory(H5Screate_simple(1, &count, nullptr));
      const Handle in_file(H5Dget_space(dataset));
      hdf5::check(H5Sselect_hyperslab(in_file, H5S_SELECT_SET, &first, nullptr, &count, nullptr));
      hdf5::check(H5Dwrite(dataset, type, in_memory, in_file, H5P_DEFAULT, bytes.data()), failure_);
    });
  }

  const Destination& destination_;
  detail::Communicator& comm_;
  std::vector<OutputColumn> columns_;
  std::vector<ColumnSummary> summaries_;
  std::vector<DatasetCells> cells_;
  std::deque<ColumnSpool> spools_;
  Parts parts_;
  std::string failure_;  ///< How messages start.
};

}  // namespace

}  // namespace fanin::io::output

namespace fanin::io::hdf5 {

std::unique_ptr<output::Writer> writer(const output::Destination& destination,
                                       const std::vector<OutputColumn>& columns) {
  return std::make_unique<output::Hdf5Writer>(destination, columns);
}

}  // namespace fanin::io::hdf5
