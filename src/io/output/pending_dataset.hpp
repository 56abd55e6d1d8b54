#pragma once

#include <optional>

#include "fanin/detail/io/output.hpp"
#include "io/output/column_spool.hpp"
#include "io/output/dataset_cells.hpp"

namespace fanin::io::output {

/// This rank's values of an HDF5 dataset, which wait until the dataset's type is known.
struct PendingDataset {
  PendingDataset(detail::Memory& memory, OutputColumn given) : column(std::move(given)), spool(memory) {}

  void write(std::size_t count, const Column& values);
  /// Sets `cells`, once `summary` is that of all ranks. Collective.
  void choose_type(detail::Communicator& comm, std::uint64_t all_rows);

  /// Gives the values back in their order, as `cells` stores them.
  class Reader {
   public:
    explicit Reader(PendingDataset& dataset) : dataset_(dataset), batches_(dataset.spool) {}
    void read(char* into, std::size_t count);

   private:
    const PendingDataset& dataset_;
    ColumnSpool::Reader batches_;
    Column values_;
    std::size_t row_ = 0;
    std::size_t rows_ = 0;
  };

  OutputColumn column;
  ColumnSpool spool;
  std::uint64_t rows = 0;
  ColumnSummary summary;
  std::optional<DatasetCells> cells;
};

}  // namespace fanin::io::output
