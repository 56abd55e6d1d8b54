#pragma once

#include <string>
#include <vector>

#include "fanin/detail/dataset/files.hpp"
#include "fanin/detail/io/output.hpp"

// From typed records to the columns of the writers.

namespace fanin {

struct SaveOptions {
  bool overwrite = false;
};

namespace detail {

/// Calls `visit` with each cell of a record. Pairs and tuples are flattened, however they nest.
template <class T, class Visit>
void each_cell(const T& record, Visit& visit) {
  if constexpr (Tuple<T>) {
    std::apply([&](const auto&... parts) { (each_cell(parts, visit), ...); }, record);
  } else {
    visit(record);
  }
}

/// The double that prints as the float does: 0.1f is written as 0.1, not as 0.10000000149011612.
double as_printed(float number);

template <class T>
void set_cell(io::ColumnBuffer& column, std::size_t row, const T& cell, io::Format format) {
  if constexpr (is_instance<T, std::optional>) {
    cell ? set_cell(column, row, *cell, format) : column.set_missing(row);
  } else if constexpr (IsString<T>) {
    column.set_text(row, column.keep(cell));
  } else if constexpr (std::same_as<T, float>) {
    column.set_real(row, format == io::Format::hdf5 ? cell : as_printed(cell));
  } else if constexpr (std::floating_point<T>) {
    column.set_real(row, static_cast<double>(cell));
  } else {
    static_assert(
        std::integral<T>,
        "fanin: only integers, floats, std::strings, and optionals, pairs and tuples of them can be saved");
    std::is_signed_v<T> || sizeof(T) < 8 ? column.set_integer(row, cell) : column.set_whole(row, cell);
  }
}

template <class T>
void fill_columns(RecordSpan batch, io::ColumnBuffer* columns, io::Format format) {
  for (std::size_t row = 0; row < batch.size; ++row) {
    auto set = [&, column = columns](const auto& cell) mutable { set_cell(*column++, row, cell, format); };
    each_cell(batch.as<T>()[row], set);
  }
}

/// Writes `node` to a file. `fill` turns a batch into columns. Returns the number of rows.
std::uint64_t save_columns(Node& node, const char* action, const io::OutputSpec& spec,
                           std::vector<std::string> names, const std::vector<io::Kind>& kinds,
                           FunctionRef<void(RecordSpan, io::ColumnBuffer*)> fill);

template <class T>
std::uint64_t save_records(Node& node, const char* action, const io::OutputSpec& spec,
                           const std::vector<std::string>& names) {
  std::vector<io::Kind> kinds;
  auto note_kind = [&]<class Cell>(const Cell& /*cell*/) { kinds.push_back(kind_of<Cell>); };
  each_cell(T(), note_kind);
  return save_columns(node, action, spec, names, kinds, [&](RecordSpan batch, io::ColumnBuffer* columns) {
    fill_columns<T>(batch, columns, spec.format);
  });
}

}  // namespace detail
}  // namespace fanin
