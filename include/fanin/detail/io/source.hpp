#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "fanin/detail/base/function_ref.hpp"
#include "fanin/detail/comm/placement.hpp"
#include "fanin/detail/comm/runtime.hpp"
#include "fanin/detail/io/column.hpp"
#include "fanin/error.hpp"
#include "fanin/read_options.hpp"
#include "fanin/schema.hpp"

namespace fanin::io {

/// Input that is cut into partitions. The cuts depend on the input and the options alone, unless they are
/// asked to follow the ranks. Such partitions are called splits.
class Source {
 public:
  virtual ~Source() = default;
  virtual const detail::Placement& placement() const = 0;
  /// The hosts that have a partition's files, or none if all do.
  virtual std::vector<std::string> hosts(int partition) const = 0;
  /// About how many bytes reading a partition adds to `input_bytes` in the metrics; 0 if unknown.
  virtual std::uint64_t weight(int partition) const = 0;
  /// Whether any rank on a host could read a partition in place of its owner.
  virtual bool is_readable_on(int /*partition*/, int /*host*/) const { return false; }
  /// Whether a partition starts and ends at the edges of files.
  virtual bool has_whole_files(int /*partition*/) const { return false; }
  /// Changes when the files' names, sizes or times of change do, or the way in which they are read.
  virtual std::uint64_t fingerprint() const = 0;
  /// False for standard input and pipes.
  virtual bool repeatable() const = 0;
};

class TextSource : public Source {
 public:
  /// Calls `visit` with up to `batch_rows` lines (without their ends) or pieces at a time. Local.
  virtual void read(int partition, detail::FunctionRef<void(std::span<const std::string_view>)> visit) = 0;
};

/// What a cell of a text table becomes. HDF5 cells have their stored type, but `number` refuses strings.
enum class Reading {
  key,     ///< Text as written; only an empty cell is missing.
  number,  ///< A number or missing; anything else stops the job.
  any,     ///< A number or missing if it reads as one, otherwise text.
};

struct ColumnRequest {
  std::string name;
  Reading reading = Reading::any;
  bool decoded_time = false;  ///< Its `units` may differ between files, because the caller decodes them.
  /// If any request has this, a grid's cells come with the last axis fastest, and not chunk by chunk.
  bool in_order = false;

  bool operator==(const ColumnRequest&) const = default;
};

/// Where a batch came from. A batch never spans two files.
class Origin {
 public:
  virtual ~Origin() = default;
  virtual const std::string& path() const = 0;
  /// For messages, such as `sales.csv, line 25002` or `snap.h5, /PartType0, row 17`. It may be slow.
  virtual std::string locate(std::size_t row) const = 0;
  /// For messages: says that a cell is not a number, and what would help.
  virtual std::string not_a_number(std::string_view cell) const {
    return detail::in_quotes(cell) + " is not a number";
  }
  /// How text in this batch spells numbers.
  virtual const CellFormat& cell_format() const {
    static const CellFormat plain;
    return plain;
  }
  /// The values of an HDF5 attribute, such as "/Header/MassTable"; none if it does not exist. Text is
  /// padded, and lasts as long as the batch.
  virtual std::vector<Value> attribute(const std::string& /*path*/) const { return {}; }
  virtual bool is_float32_attribute(const std::string& /*path*/) const { return false; }
  /// The first value of an attribute of a requested column, such as "units"; missing if there is none.
  virtual Value column_attribute(std::size_t /*column*/, const std::string& /*name*/) const { return {}; }
};

/// How a batch's rows are divided for its columns of runs and cycles.
struct Runs {
  std::span<const std::uint32_t> ends;  ///< The row after each run. No run is empty.
  std::uint32_t length = 0;             ///< If it is not 0, every run has this length. Cycles need it.
};

inline constexpr std::size_t most_encoded_rows = 1 << 18;

/// A plain batch has up to `batch_rows` rows, and plain columns. An encoded one may have any columns, and up
/// to `most_encoded_rows`. Only a function that says so gives or takes those.
struct Batch {
  std::size_t rows;                 ///< At least 1.
  std::span<const Column> columns;  ///< One for each request.
  const Origin& origin;
  Runs runs;

  bool is_plain() const { return rows <= batch_rows && std::ranges::all_of(columns, &Column::is_plain); }
  /// The same rows, with other columns.
  Batch with(std::span<const Column> others) const { return {rows, others, origin, runs}; }
  /// The length of a column's arrays.
  std::size_t entries(const Column& column) const {
    switch (column.encoding) {
      case Encoding::constant: return 1;
      case Encoding::runs: return runs.ends.size();
      case Encoding::cycle: return runs.length;
      case Encoding::dictionary: return column.dictionary_size;
      default: return rows;
    }
  }
};

class TableSource : public Source {
 public:
  /// Local. Reading a rank's partitions in rising order is fastest.
  virtual void read(int partition, detail::FunctionRef<void(const Batch&)> visit) = 0;
  /// The same rows in batches that may be encoded.
  virtual void read_encoded(int partition, detail::FunctionRef<void(const Batch&)> visit) {
    read(partition, visit);
  }
  /// How many rows a partition has, if that is known without reading it. Any rank may ask.
  virtual std::optional<std::uint64_t> rows(int /*partition*/) const { return std::nullopt; }
};

enum class Visibility {
  listed,
  by_name,  ///< It is there for those who name it, such as a scalar dataset, but is not one of "all columns".
  internal,  ///< An operation has computed it for its own use.
};

/// What is known of a column that holds the lower edges of bins.
struct BinInfo {
  std::string width;  ///< As it was written.
  // Of the values that were binned.
  std::string units;
  std::string calendar;

  bool operator==(const BinInfo&) const = default;
};

/// A column of a table, as the first input has it.
struct ColumnInfo {
  std::string name;
  bool numeric = false;  ///< For a text table: judged from its first rows.
  ColumnType type = ColumnType::cell;
  std::string units;
  std::string calendar;
  std::vector<std::string> dimensions;  ///< As in `ColumnSchema`.
  CellFormat format;                    ///< For the type `cell`.
  bool has_words = false;               ///< Of a text table's column: whether its first rows hold a word.
  bool key = false;  ///< It holds a group-by's keys, so each spelling of a cell is a value of its own.
  Visibility visibility = Visibility::listed;
  /// If it is read as numbers, its source sets the rows with words aside, and the job goes on.
  bool sets_words_aside = false;
  /// If it is computed from the `epoch` of a column of times: the calendar in which its seconds count.
  std::string epoch_calendar;
  std::string date_calendar;  ///< If it holds the text that `date` gives: the calendar of those dates.
  bool float16 = false;       ///< Its type is `float32`, but its values are stored in 16 bits.
  std::optional<std::size_t> group_keys;  ///< If it comes from a `group_by`: the number of that one's keys.
  bool counts = false;                    ///< It holds an aggregate that would be 0 for a group without rows.
  std::optional<BinInfo> bins;
  std::optional<int> decimal_places;  ///< If its cells are the text of decimals that a double cannot hold.
  /// Its cells are all text as a file has it, and the first ones are integers that a group-by had better
  /// parse.
  bool integer_ids = false;
};

class RowFilter;

/// What a query allows a source to do.
struct ScanHints {
  std::shared_ptr<RowFilter> filter;  ///< The source may leave out the rows that it rules out.
  bool split_by_ranks = false;        ///< As in `ReadOptions`.
};

/// A table's files, listed but not yet read. Its calls are collective.
class TableFiles {
 public:
  virtual ~TableFiles() = default;
  /// The table's columns. `hints` are names that may be among them, which help to find a text table's header.
  virtual std::vector<ColumnInfo> columns(const std::vector<std::string>& hints) = 0;
  /// A column may be requested more than once. With no request, batches only count rows.
  std::unique_ptr<TableSource> open(const std::vector<ColumnRequest>& requests) { return scan(requests, {}); }
  virtual std::unique_ptr<TableSource> scan(const std::vector<ColumnRequest>& requests,
                                            const ScanHints& allowed) = 0;
  /// For `fanin schema`: whole lines that tell people how the first input is read, such as a text table's
  /// header line, separator and columns.
  virtual std::string describe() { return {}; }
};

// Both are collective. `paths` are files, globs, folders or "-". The runtime must outlive the result.

std::unique_ptr<TextSource> open_text(detail::Runtime& runtime, const std::vector<std::string>& paths,
                                      const TextOptions& options);
/// Text tables, HDF5 or Parquet, told apart by content.
std::unique_ptr<TableFiles> find_table(detail::Runtime& runtime, const std::vector<std::string>& paths,
                                       const ReadOptions& options);

}  // namespace fanin::io
