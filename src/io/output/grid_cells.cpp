#include "io/output/grid_cells.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "fanin/detail/shuffle/exchange.hpp"
#include "io/output/parts.hpp"

namespace fanin::io::output {
namespace {

using PlaceInSlab = std::uint32_t;

/// A slab has 2^result cells. It fits a cache unless there would be too many, and always fits a working set.
int slab_bits_for(std::uint64_t cells, std::size_t cell_bytes, const detail::Budget& budget) {
  constexpr std::uint64_t cached_bytes = 512 << 10;
  constexpr std::uint64_t wanted_slabs = 1024;
  constexpr std::uint64_t most_cells = std::numeric_limits<PlaceInSlab>::max();
  const std::uint64_t bytes = std::min<std::uint64_t>(
      std::max(cached_bytes, cells / wanted_slabs * cell_bytes), budget.working_set());
  return std::countr_zero(std::bit_floor(std::clamp<std::uint64_t>(bytes / cell_bytes, 1, most_cells)));
}

/// The usual sizes need no call.
void copy_cell(char* to, const char* from, std::size_t bytes) {
  if (bytes == sizeof(double)) {
    std::memcpy(to, from, sizeof(double));
  } else if (bytes == sizeof(float)) {
    std::memcpy(to, from, sizeof(float));
  } else {
    std::memcpy(to, from, bytes);
  }
}

void fill_with_empty_cells(const PendingDataset& dataset, detail::ByteBuffer& slab) {
  const Number zero{0};
  const Column empty =
      dataset.column.counts ? Column{.present = bit(Kind::integer), .numbers = &zero} : Column{};
  dataset.cells->store(empty, 0, 1, slab.data());
  for (std::size_t filled = dataset.cells->bytes; filled < slab.size(); filled *= 2)
    std::memcpy(slab.data() + filled, slab.data(), std::min(filled, slab.size() - filled));
}

}  // namespace

GridCells::GridCells(detail::Runtime& runtime, const std::vector<OutputColumn>& columns)
    : runtime_(runtime), codes_(std::in_place, runtime.memory), cells_(runtime.memory) {
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (columns[i].axis) dimensions_.push_back({i, columns[i].name, columns[i].axis});
  }
}

void GridCells::add(std::size_t rows, std::span<const Column> columns) {
  std::array<std::int64_t, batch_rows> codes;
  codes_->write(&rows, sizeof rows);
  for (const Dimension& dimension : dimensions_) {
    dimension.axis->encode(columns[dimension.column], {codes.data(), rows});
    codes_->write(codes.data(), rows * sizeof(std::int64_t));
  }
  rows_ += rows;
}

void GridCells::arrange(std::uint64_t all_rows, std::size_t cell_bytes) {
  for (const Dimension& dimension : dimensions_) shape_.push_back(dimension.axis->arrange(runtime_.comm));
  refuse_if_nearly_empty(all_rows, cell_bytes);
  size_ = 1;
  for (const std::uint64_t length : shape_) size_ *= length;
  number_cells();
  codes_.reset();
}

void GridCells::refuse_if_nearly_empty(std::uint64_t all_rows, std::size_t cell_bytes) const {
  double cells = 1;
  for (const std::uint64_t length : shape_) cells *= static_cast<double>(length);
  if (!is_mostly_padding(cells * static_cast<double>(cell_bytes), all_rows * cell_bytes)) return;
  std::string lengths;
  for (std::size_t i = 0; i < shape_.size(); ++i)
    lengths +=
        fmt::format("{}{} of {}", i == 0 ? "" : " by ", shape_[i], detail::in_quotes(dimensions_[i].name));
  throw Error(
      fmt::format("a grid with {} would be nearly empty, with {} groups (to store only those, write .h5)",
                  lengths, all_rows));
}

void GridCells::number_cells() {
  Spool::Reader reader(*codes_);
  std::array<std::int64_t, batch_rows> places;
  std::array<std::uint64_t, batch_rows> cells;
  for (std::uint64_t left = rows_; left != 0;) {
    runtime_.comm.check();
    std::size_t rows = 0;
    reader.read(&rows, sizeof rows);
    std::fill_n(cells.begin(), rows, 0);
    for (std::size_t i = 0; i < dimensions_.size(); ++i) {
      reader.read(places.data(), rows * sizeof(std::int64_t));
      dimensions_[i].axis->place({places.data(), rows});
      const std::uint64_t length = shape_[i];
      for (std::size_t row = 0; row < rows; ++row) cells[row] = cells[row] * length + places[row];
    }
    cells_.write(cells.data(), rows * sizeof(std::uint64_t));
    left -= rows;
  }
}

void GridCells::add_coordinates(std::size_t dimension, PendingDataset& dataset) const {
  const std::uint64_t length = shape_[dimension];
  const std::uint64_t share = length / runtime_.comm.size() + 1;
  const std::uint64_t end = std::min(length, share * (runtime_.comm.rank() + 1));
  for (std::uint64_t first = share * runtime_.comm.rank(); first < end; first += batch_rows) {
    runtime_.comm.check();
    const std::size_t count = std::min<std::uint64_t>(batch_rows, end - first);
    dataset.write(count, dimensions_[dimension].axis->coordinates(first, count));
  }
}

void GridCells::route(PendingDataset& dataset, int slab_bits, detail::BlockStore& slabs) {
  const std::size_t bytes = dataset.cells->bytes;
  const std::size_t most_rows = std::clamp<std::size_t>(detail::Memory::page_bytes / bytes, 1, batch_rows);
  const std::uint64_t mask = (std::uint64_t{1} << slab_bits) - 1;
  PendingDataset::Reader value_reader(dataset);
  Spool::Reader cell_reader(cells_);
  std::vector<char> values(most_rows * bytes);
  std::array<std::uint64_t, batch_rows> cells;
  for (std::uint64_t first = 0; first < rows_; first += most_rows) {
    runtime_.comm.check();
    const std::size_t rows = std::min<std::uint64_t>(most_rows, rows_ - first);
    value_reader.read(values.data(), rows);
    cell_reader.read(cells.data(), rows * sizeof(std::uint64_t));
    for (std::size_t row = 0; row < rows; ++row) {
      char* record = slabs.append(cells[row] >> slab_bits, sizeof(PlaceInSlab) + bytes);
      detail::store(record, static_cast<PlaceInSlab>(cells[row] & mask));
      copy_cell(record + sizeof(PlaceInSlab), values.data() + row * bytes, bytes);
    }
  }
}

void GridCells::write(PendingDataset& dataset, const SharedFile::Access& access, std::uint64_t offset) {
  if (size_ == 0) return;
  detail::Communicator& comm = runtime_.comm;
  const detail::Budget& budget = runtime_.memory.budget();
  const std::size_t bytes = dataset.cells->bytes;
  const int slab_bits = slab_bits_for(size_, bytes, budget);
  const std::size_t count = ((size_ - 1) >> slab_bits) + 1;
  const auto owner = [&](std::size_t slab) { return static_cast<int>(slab * comm.size() / count); };
  const auto cells_of = [&](std::uint64_t slab) {
    return std::min(size_, (slab + 1) << slab_bits) - (slab << slab_bits);
  };

  // All lists are filled side by side, so their open blocks must fit together.
  detail::BlockStore slabs(runtime_.memory, count,
                           std::clamp(std::bit_floor(budget.blocks() / 4 / count),
                                      detail::BlockStore::least_block_bytes, detail::Memory::page_bytes));
  route(dataset, slab_bits, slabs);
  detail::exchange(runtime_, slabs, owner);

  Parts own;
  std::size_t next = count;
  for (std::size_t slab = 0; slab < count; ++slab) {
    if (owner(slab) != comm.rank()) continue;
    own.add(comm.rank(), cells_of(slab));
    next = std::min(next, slab);
  }
  detail::ByteBuffer slab;
  const auto assemble_next = [&] {
    slab.resize(cells_of(next) * bytes);
    fill_with_empty_cells(dataset, slab);
    slabs.read(next, [&, cells = slab.data()](std::string_view records) {
      for (const char* at = records.begin(); at != records.end(); at += sizeof(PlaceInSlab) + bytes)
        copy_cell(cells + detail::load<PlaceInSlab>(at) * bytes, at + sizeof(PlaceInSlab), bytes);
    });
    slabs.clear(next++);
    return slab.view();
  };
  std::string_view rest;
  Arrangement(comm, own).write(access, offset, bytes, [&](char* into, std::size_t cells) {
    for (std::size_t at = 0; at < cells * bytes;) {
      if (rest.empty()) rest = assemble_next();
      const std::size_t copied = rest.copy(into + at, cells * bytes - at);
      rest.remove_prefix(copied);
      at += copied;
    }
  });
}

}  // namespace fanin::io::output
