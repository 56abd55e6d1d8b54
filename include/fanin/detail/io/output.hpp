#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "fanin/detail/comm/placement.hpp"
#include "fanin/detail/comm/runtime.hpp"
#include "fanin/detail/io/column.hpp"

namespace fanin::io {

enum class Format {
  csv,
  tsv,
  hdf5,
  netcdf,
  parquet,
  pretty,  ///< An aligned table for people.
  lines,   ///< One text column, without header or quotes.
};

inline bool is_binary(Format format) {
  return format == Format::hdf5 || format == Format::netcdf || format == Format::parquet;
}

/// The format that a path's ending asks for: CSV unless it is .tsv, .h5, .nc or the like.
Format format_of(const std::string& path);

struct OutputSpec {
  std::string path;  ///< Empty for standard output.
  Format format = Format::csv;
  bool overwrite = false;
  std::string command;  ///< Kept as an attribute in binary formats.
};

class Axis;

struct OutputColumn {
  std::string name;
  /// The least type that HDF5 stores it as. Values raise it: from integer to real to text.
  Kind kind = Kind::integer;
  bool float32 = false;  ///< Its floats are written as float32, unless that would change them.
  std::string units;
  std::string calendar;
  /// For binary formats: reads a batch of a text table's cells as numbers. Those are stored, unless a word
  /// is among them. The result lasts until the next call.
  std::function<Column(std::size_t rows, const Column& cells)> read_numbers;
  std::optional<int> decimal_places;  ///< As in `ColumnInfo`.

  // For netCDF.

  bool counts = false;     ///< A cell without a row holds 0.
  bool dimension = false;  ///< Its values are the coordinates of a dimension.
  /// Puts the rows in their places along that dimension. A lone dimension whose rows come in order needs
  /// none.
  std::shared_ptr<Axis> axis;
};

/// A result on its way to a file, which is whole or absent. Rows wait in spillable blocks until `commit`.
class Output {
 public:
  virtual ~Output() = default;
  /// Names the columns, on every rank, before any `write`.
  virtual void start(std::vector<OutputColumn> columns) = 0;
  /// Local. The file holds the parts in rising order. A part belongs to one rank, which writes its own parts
  /// in rising order.
  virtual void write(int part, std::size_t rows, std::span<const Column> columns) = 0;
  /// Collective. Returns the number of rows. Without it, nothing is left behind.
  virtual std::uint64_t commit() = 0;
  /// In place of `commit`: first calls `produce` for each of this rank's parts, which must `write` that part.
  virtual std::uint64_t commit(const detail::Placement& parts,
                               detail::FunctionRef<void(int part)> produce) = 0;
  /// Whether that writes a part as soon as those before it are produced. Then few rows wait if the ranks take
  /// the parts in turns.
  virtual bool writes_early() const = 0;
};

/// Collective. Refuses an existing file or a folder that cannot be written now, before any work is done.
std::unique_ptr<Output> open_output(detail::Runtime& runtime, const OutputSpec& spec);

}  // namespace fanin::io
