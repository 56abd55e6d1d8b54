#include <algorithm>
#include <deque>

#include "fanin/detail/codec/codec.hpp"
#include "io/hdf5/result_layout.hpp"
#include "io/hdf5_module.hpp"
#include "io/output/grid_cells.hpp"
#include "io/output/parts.hpp"
#include "io/output/writer.hpp"

namespace fanin::io::output {
namespace {

/// Writes HDF5 and netCDF-4: a dataset for each column, in the order of the rows or as a grid.
class Hdf5Writer : public Writer {
 public:
  Hdf5Writer(const Destination& destination, const std::vector<OutputColumn>& columns)
      : destination_(destination), comm_(destination.runtime().comm) {
    for (const OutputColumn& column : columns) datasets_.emplace_back(destination.runtime().memory, column);
    if (std::ranges::any_of(columns, [](const OutputColumn& column) { return column.axis != nullptr; }))
      grid_.emplace(destination.runtime(), columns);
  }

  void write(int part, std::size_t rows, std::span<const Column> columns) override {
    // A grid's rows are unordered, so one part for each rank is enough to count them.
    parts_.add(grid_ ? comm_.rank() : part, rows);
    if (grid_) grid_->add(rows, columns);
    for (std::size_t i = 0; i < columns.size(); ++i) {
      if (!datasets_[i].column.axis) datasets_[i].write(rows, columns[i]);
    }
  }

  void commit() override {
    if (destination_.is_folder()) return commit_to_folder();
    const Arrangement rows(comm_, parts_);
    if (grid_) arrange_grid(rows.size());
    choose_types(rows.size());

    hdf5::ResultLayout layout;
    if (comm_.rank() == 0) {
      layout = hdf5::lay_out_result(destination_.spec(), datasets_,
                                    grid_ ? grid_->shape() : std::vector{rows.size()});
    }
    detail::ByteBuffer announced = detail::to_bytes(layout.offsets);
    comm_.broadcast(announced, 0);
    const auto offsets = detail::from_bytes<std::vector<std::uint64_t>>(announced.view());
    destination_.file().write(layout.file, [&](const SharedFile::Access& access) {
      for (std::size_t i = 0; i < datasets_.size(); ++i)
        write_dataset(datasets_[i], rows, access, offsets[i]);
    });
  }

 private:
  /// All files get the same types.
  void commit_to_folder() {
    const std::vector<Part> files = parts_.files(comm_);
    std::uint64_t rows = 0;
    for (const Part& file : files) rows += file.size;
    choose_types(comm_.sum(rows));
    std::deque<PendingDataset::Reader> readers(datasets_.begin(), datasets_.end());
    destination_.folder().write([&](SharedFolder::MakePart make_part) {
      for (const Part& part : files) {
        const hdf5::ResultLayout layout = hdf5::lay_out_result(destination_.spec(), datasets_, {part.size});
        const detail::File file = make_part(static_cast<int>(part.number), layout.file);
        for (std::size_t i = 0; i < datasets_.size(); ++i) {
          write_units(comm_, file, layout.offsets[i], part.size, datasets_[i].cells->bytes,
                      [&](char* into, std::size_t count) { readers[i].read(into, count); });
        }
        file.sync();
      }
    });
  }

  void arrange_grid(std::uint64_t rows) {
    grid_->arrange(rows, sizeof(float));
    std::size_t dimension = 0;
    for (PendingDataset& dataset : datasets_) {
      if (dataset.column.axis) grid_->add_coordinates(dimension++, dataset);
    }
  }

  void choose_types(std::uint64_t rows) {
    std::vector<ColumnSummary> summaries;
    summaries.reserve(datasets_.size());
    for (const PendingDataset& dataset : datasets_) summaries.push_back(dataset.summary);
    merge_over_ranks(comm_, summaries, [](ColumnSummary& all, const ColumnSummary& one) { all.merge(one); });
    std::size_t cell_bytes = 0;
    for (std::size_t i = 0; i < datasets_.size(); ++i) {
      PendingDataset& dataset = datasets_[i];
      const OutputColumn& column = dataset.column;
      dataset.summary = summaries[i];
      const bool has_empty_cells = grid_ && !column.axis && grid_->size() > rows;
      // netCDF reads its default fill as missing, unless the variable names another.
      const bool needs_fill = destination_.spec().format == Format::netcdf && dataset.summary.has_netcdf_fill;
      if (needs_fill || (has_empty_cells && !column.counts)) dataset.summary.kinds |= bit(Kind::missing);
      dataset.choose_type(comm_, column.axis ? comm_.sum(dataset.rows) : rows);
      if (!column.axis) cell_bytes += dataset.cells->bytes;
    }
    if (grid_) grid_->refuse_if_nearly_empty(rows, cell_bytes);
  }

  void write_dataset(PendingDataset& dataset, const Arrangement& rows, const SharedFile::Access& access,
                     std::uint64_t offset) {
    if (grid_ && !dataset.column.axis) return grid_->write(dataset, access, offset);
    PendingDataset::Reader reader(dataset);
    const auto fill = [&](char* into, std::size_t count) { reader.read(into, count); };
    if (!grid_) return rows.write(access, offset, dataset.cells->bytes, fill);
    Parts coordinates;
    coordinates.add(comm_.rank(), dataset.rows);
    Arrangement(comm_, coordinates).write(access, offset, dataset.cells->bytes, fill);
  }

  const Destination& destination_;
  detail::Communicator& comm_;
  std::deque<PendingDataset> datasets_;
  std::optional<GridCells> grid_;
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
