#include "io/output/grid_cells.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "fanin/detail/shuffle/exchange.hpp"
#include "io/output/parts.hpp"

namespace fanin::io::output {
namespace {

using PlaceInSlab = std::uint32_t;

/// A record in a slab's list starts with this, and the values follow.
struct SlabRun {
  PlaceInSlab first;
  std::uint32_t cells;
};

/// A batch's rows, divided into runs.
class RowRuns {
 public:
  RowRuns() = default;
  /// A run starts at the first row, and wherever `breaks` is not 0.
  explicit RowRuns(std::span<const std::uint64_t> breaks) : size_(1) {
    starts_[0] = 0;
    for (std::size_t row = 1; row < breaks.size(); ++row) {
      if (breaks[row] != 0) starts_[size_++] = static_cast<std::uint16_t>(row);
    }
    starts_[size_] = static_cast<std::uint16_t>(breaks.size());
  }

  std::size_t size() const { return size_; }
  std::size_t rows() const { return starts_[size_]; }
  std::size_t start(std::size_t run) const { return starts_[run]; }
  std::size_t length(std::size_t run) const { return starts_[run + 1] - starts_[run]; }

  void write(Spool& spool) const {
    spool.write(&size_, sizeof size_);
    spool.write(starts_.data(), (size_ + 1) * sizeof starts_[0]);
  }
  void read(Spool::Reader& reader) {
    reader.read(&size_, sizeof size_);
    reader.read(starts_.data(), (size_ + 1) * sizeof starts_[0]);
  }
  /// Of a value for each row, those at the runs' starts.
  template <class T>
  void write_first_values(const T* values, Spool& spool) const {
    std::array<T, batch_rows> firsts;
    for (std::size_t run = 0; run < size_; ++run) firsts[run] = values[starts_[run]];
    spool.write(firsts.data(), size_ * sizeof(T));
  }

 private:
  std::size_t size_ = 0;
  std::array<std::uint16_t, batch_rows + 1> starts_;
};

/// Marks the rows whose value is not `step` more than the one before.
template <class T>
void mark_breaks(const T* values, std::uint64_t step, std::span<std::uint64_t> breaks) {
#pragma omp simd
  for (std::size_t row = 1; row < breaks.size(); ++row)
    breaks[row] |=
        detail::load<std::uint64_t>(values + row) - detail::load<std::uint64_t>(values + row - 1) - step;
}

/// A slab has 2^result cells. It fits a cache unless there would be too many, and always fits a working set.
int slab_bits_for(std::uint64_t cells, std::size_t cell_bytes, const detail::Budget& budget) {
  constexpr std::uint64_t cached_bytes = 512 << 10;
  constexpr std::uint64_t wanted_slabs = 1024;
  constexpr std::uint64_t most_cells = std::numeric_limits<PlaceInSlab>::max();
  const std::uint64_t bytes = std::min<std::uint64_t>(
      std::max(cached_bytes, cells / wanted_slabs * cell_bytes), budget.working_set());
  return std::countr_zero(std::bit_floor(std::clamp<std::uint64_t>(bytes / cell_bytes, 1, most_cells)));
}

/// A single number needs no call.
void copy_cells(char* to, const char* from, std::size_t bytes) {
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
  std::array<std::uint64_t, batch_rows> breaks{};
  for (const Dimension& dimension : dimensions_)
    mark_breaks(columns[dimension.column].numbers, &dimension == &dimensions_.back() ? 1 : 0,
                {breaks.data(), rows});
  const RowRuns runs({breaks.data(), rows});
  runs.write(*codes_);
  for (const Dimension& dimension : dimensions_)
    runs.write_first_values(columns[dimension.column].numbers, *codes_);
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
  RowRuns runs;
  std::array<std::int64_t, batch_rows> codes;
  std::array<std::int64_t, batch_rows> cells;
  for (std::uint64_t left = rows_; left != 0; left -= runs.rows()) {
    runtime_.comm.check();
    runs.read(reader);
    std::array<std::int64_t, batch_rows> line_starts{};
    for (std::size_t i = 0; i + 1 < dimensions_.size(); ++i) {
      reader.read(codes.data(), runs.size() * sizeof codes[0]);
      dimensions_[i].axis->place({codes.data(), runs.size()});
      const auto length = static_cast<std::int64_t>(shape_[i + 1]);
      for (std::size_t run = 0; run < runs.size(); ++run)
        line_starts[run] = (line_starts[run] + codes[run]) * length;
    }
    // Consecutive codes need not have consecutive places.
    reader.read(codes.data(), runs.size() * sizeof codes[0]);
    for (std::size_t run = 0; run < runs.size(); ++run) {
      for (std::size_t i = 0; i < runs.length(run); ++i)
        cells[runs.start(run) + i] = codes[run] + static_cast<std::int64_t>(i);
    }
    dimensions_.back().axis->place({cells.data(), runs.rows()});
    for (std::size_t run = 0; run < runs.size(); ++run) {
      for (std::int64_t& cell : std::span(cells).subspan(runs.start(run), runs.length(run)))
        cell += line_starts[run];
    }

    std::array<std::uint64_t, batch_rows> breaks{};
    mark_breaks(cells.data(), 1, {breaks.data(), runs.rows()});
    const RowRuns consecutive({breaks.data(), runs.rows()});
    consecutive.write(cells_);
    consecutive.write_first_values(cells.data(), cells_);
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

void GridCells::route(PendingDataset& dataset, int slab_bits, std::size_t most_cells,
                      detail::BlockStore& slabs) {
  const std::size_t bytes = dataset.cells->bytes;
  const std::size_t most_rows = std::clamp<std::size_t>(detail::Memory::page_bytes / bytes, 1, batch_rows);
  const std::uint64_t slab_cells = std::uint64_t{1} << slab_bits;
  PendingDataset::Reader value_reader(dataset);
  Spool::Reader cell_reader(cells_);
  std::vector<char> values(most_rows * bytes);
  std::size_t next_value = 0;
  std::size_t values_read = 0;
  std::uint64_t unread = rows_;
  RowRuns runs;
  std::array<std::uint64_t, batch_rows> first_cells;
  for (std::uint64_t left = rows_; left != 0; left -= runs.rows()) {
    runtime_.comm.check();
    runs.read(cell_reader);
    cell_reader.read(first_cells.data(), runs.size() * sizeof first_cells[0]);
    for (std::size_t run = 0; run < runs.size(); ++run) {
      const std::uint64_t end = first_cells[run] + runs.length(run);
      for (std::uint64_t cell = first_cells[run], count = 0; cell < end; cell += count, next_value += count) {
        if (next_value == values_read) {
          next_value = 0;
          values_read = std::min<std::uint64_t>(most_rows, unread);
          unread -= values_read;
          value_reader.read(values.data(), values_read);
        }
        const std::uint64_t place = cell & (slab_cells - 1);
        count =
            std::min<std::uint64_t>({end - cell, slab_cells - place, most_cells, values_read - next_value});
        char* record = slabs.append(cell >> slab_bits, sizeof(SlabRun) + count * bytes);
        detail::store(record, SlabRun{static_cast<PlaceInSlab>(place), static_cast<std::uint32_t>(count)});
        copy_cells(record + sizeof(SlabRun), values.data() + next_value * bytes, count * bytes);
      }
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
  const std::size_t block_bytes =
      std::clamp(std::bit_floor(budget.blocks() / 4 / count), detail::BlockStore::least_block_bytes,
                 detail::Memory::page_bytes);
  detail::BlockStore slabs(runtime_.memory, count, block_bytes);
  constexpr std::size_t records_in_block = 8;  // At least, so that little of a block stays unused.
  route(dataset, slab_bits, std::max<std::size_t>(block_bytes / records_in_block / bytes, 1), slabs);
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
      for (const char* at = records.begin(); at != records.end();) {
        const auto run = detail::load<SlabRun>(at);
        copy_cells(cells + run.first * bytes, at + sizeof run, run.cells * bytes);
        at += sizeof run + run.cells * bytes;
      }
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
