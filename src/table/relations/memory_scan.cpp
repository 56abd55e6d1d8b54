#include <fmt/format.h>

#include "table/relations/operands.hpp"
#include "table/relations/operations.hpp"
#include "table/relations/projection.hpp"
#include "table/rows/readings.hpp"

namespace fanin {

Array Array::fixed_text(const char* first, std::size_t rows, std::size_t width) {
  Array array(first, rows, static_cast<std::ptrdiff_t>(width));
  array.type = ColumnType::text;
  array.element_bytes = width;
  array.text_at = [](const char* element, std::size_t bytes) {
    const std::string_view field(element, bytes);
    return field.substr(0, field.find_last_not_of(std::string_view("\0 ", 2)) + 1);
  };
  return array;
}

namespace table {
namespace {

template <class T>
io::Column read_numbers(const char* first, std::ptrdiff_t stride, std::size_t rows,
                        io::ColumnBuffer& buffer) {
  const auto element = [=](std::size_t row) {
    return detail::load<T>(first + static_cast<std::ptrdiff_t>(row) * stride);
  };
  const bool in_place = sizeof(T) == sizeof(io::Number) && stride == sizeof(T) &&
                        reinterpret_cast<std::uintptr_t>(first) % sizeof(T) == 0;
  io::Column column{.present = bit(std::integral<T> ? io::Kind::integer : io::Kind::real),
                    .numbers = in_place ? reinterpret_cast<const io::Number*>(first) : buffer.numbers.data(),
                    .float32 = std::same_as<T, float>};
  // NaN is missing, and a large uint64 is a wide integer.
  std::int64_t unusual = 0;
  if constexpr (std::floating_point<T>) {
    for (std::size_t row = 0; !in_place && row < rows; ++row) buffer.numbers[row].real = element(row);
#pragma omp simd reduction(| : unusual)
    for (std::size_t row = 0; row < rows; ++row)
      unusual |= column.numbers[row].real != column.numbers[row].real ? -1 : 0;
  } else {
    for (std::size_t row = 0; !in_place && row < rows; ++row)
      buffer.numbers[row].integer = element(row);  // NOLINT(bugprone-signed-char-misuse)
    for (std::size_t row = 0; std::same_as<T, std::uint64_t> && row < rows; ++row)
      unusual |= column.numbers[row].integer;
  }
  if (unusual >= 0) return column;
  for (std::size_t row = 0; row < rows; ++row) {
    if constexpr (std::floating_point<T>) {
      buffer.set_real(row, element(row));
    } else {
      buffer.set_whole(row, element(row));
    }
  }
  io::Column mixed = buffer.view();
  mixed.float32 = column.float32;
  return mixed;
}

io::Column read_array(const Array& array, std::size_t first_row, std::size_t rows, io::ColumnBuffer& buffer) {
  const std::ptrdiff_t stride = array.row_stride;
  const char* first = array.data + static_cast<std::ptrdiff_t>(first_row) * stride;
  buffer.clear();
  switch (array.type) {
    case ColumnType::int8: return read_numbers<std::int8_t>(first, stride, rows, buffer);
    case ColumnType::int16: return read_numbers<std::int16_t>(first, stride, rows, buffer);
    case ColumnType::int32: return read_numbers<std::int32_t>(first, stride, rows, buffer);
    case ColumnType::int64: return read_numbers<std::int64_t>(first, stride, rows, buffer);
    case ColumnType::uint8: return read_numbers<std::uint8_t>(first, stride, rows, buffer);
    case ColumnType::uint16: return read_numbers<std::uint16_t>(first, stride, rows, buffer);
    case ColumnType::uint32: return read_numbers<std::uint32_t>(first, stride, rows, buffer);
    case ColumnType::uint64: return read_numbers<std::uint64_t>(first, stride, rows, buffer);
    case ColumnType::float32: return read_numbers<float>(first, stride, rows, buffer);
    case ColumnType::float64: return read_numbers<double>(first, stride, rows, buffer);
    default: break;
  }
  for (std::size_t row = 0; row < rows; ++row, first += stride) {
    const std::string_view text = array.text_at(first, array.element_bytes);
    text.empty() ? buffer.set_missing(row) : buffer.set_text(row, buffer.keep(text));
  }
  return buffer.view();
}

class ArrayOrigin final : public io::Origin {
 public:
  explicit ArrayOrigin(int rank) : place_(fmt::format("the arrays of rank {}", rank)) {}
  const std::string& path() const override { return place_; }
  std::string locate(std::size_t row) const override {
    return fmt::format("{}, row {}", place_, first_row + row);
  }

  std::size_t first_row = 0;

 private:
  std::string place_;
};

/// The caller's arrays, as one partition for each rank.
class ArrayScan final : public Relation {
 public:
  explicit ArrayScan(const std::vector<NamedArray>& arrays) : rows_(arrays.front().array.rows) {
    for (const auto& [name, array, units] : arrays) {
      if (array.rows != rows_) {
        throw detail::usage_error(fmt::format("from_arrays: {} has {} rows, but {} has {}",
                                              detail::in_quotes(arrays.front().name), rows_,
                                              detail::in_quotes(name), array.rows));
      }
      for (std::size_t i = 0; i < std::max<std::size_t>(array.components, 1); ++i) {
        columns_.push_back({.name = array.components == 0 ? name : fmt::format("{}[{}]", name, i),
                            .numeric = array.type != ColumnType::text,
                            .type = array.type,
                            .units = units});
        Array& component = components_.emplace_back(array);
        if (rows_ > 0) component.data += static_cast<std::ptrdiff_t>(i) * array.component_stride;
      }
    }
    require_distinct_names(names_of(columns_));
  }

  Stream open(const Demand& demand) override {
    demand.describe("read arrays: " + joined(names_of(demand.requests)));
    std::vector<Array> arrays;
    for (const io::ColumnRequest& request : demand.requests)
      arrays.push_back(components_[position_of(columns_, request.name)]);
    const int ranks = demand.execution.runtime().comm.size();
    const detail::NodePtr node = detail::make_node(
        demand.execution.session(), {.name = "from_arrays", .placement = {ranks, ranks}},
        [arrays = std::move(arrays), rows = rows_](detail::Node& self, int partition, detail::Sink sink) {
          const auto buffers = std::make_unique_for_overwrite<io::ColumnBuffer[]>(arrays.size());
          std::vector<io::Column> columns(arrays.size());
          for (ArrayOrigin origin(partition); origin.first_row < rows; origin.first_row += io::batch_rows) {
            self.runtime().comm.check();
            const std::size_t count = std::min(io::batch_rows, rows - origin.first_row);
            for (std::size_t i = 0; i < arrays.size(); ++i)
              columns[i] = read_array(arrays[i], origin.first_row, count, buffers[i]);
            self.runtime().recorder.stage().input_records += count;
            emit_batch(sink, {count, columns, origin});
          }
        });
    node->define(std::nullopt);
    return {reread(node, columns_, demand.requests), std::nullopt,
            [rows = rows_](int /*own partition*/) { return std::optional<std::uint64_t>(rows); }};
  }

 private:
  std::size_t rows_;
  std::vector<Array> components_;  ///< For each column.
};

/// Batches that a dataset makes of its records.
class BatchScan final : public Relation {
 public:
  BatchScan(detail::NodePtr batches, Columns columns) : batches_(std::move(batches)) {
    columns_ = std::move(columns);
  }

  Stream open(const Demand& demand) override {
    demand.describe("read a dataset: " + joined(names_of(demand.requests)));
    std::vector<std::size_t> positions;
    for (const io::ColumnRequest& request : demand.requests)
      positions.push_back(position_of(columns_, request.name));
    return {reread(picked(batches_, std::move(positions)), columns_, demand.requests)};
  }

 private:
  detail::NodePtr batches_;
};

}  // namespace

Binder scan_arrays(std::vector<NamedArray> arrays) {
  if (arrays.empty()) throw detail::usage_error("from_arrays needs at least one column");
  return [arrays = std::move(arrays)](const Names& /*hints*/) {
    return as_source(std::make_unique<ArrayScan>(arrays));
  };
}

Binder scan_batches(detail::NodePtr batches, Columns columns) {
  require_distinct_names(names_of(columns));
  return [batches = std::move(batches), columns = std::move(columns)](const Names& /*hints*/) {
    return as_source(std::make_unique<BatchScan>(batches, columns));
  };
}

}  // namespace table
}  // namespace fanin
