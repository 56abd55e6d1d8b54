#include <algorithm>

#include "fanin/detail/io/output.hpp"
#include "io/output/format.hpp"
#include "table/query.hpp"
#include "table/rows/stored.hpp"
#include "table/saving/axes.hpp"
#include "table/saving/iso_text.hpp"
#include "table/saving/key_codes.hpp"
#include "table/saving/key_numbers.hpp"
#include "table/saving/lone_key.hpp"

namespace fanin {
namespace {

using table::Columns;
using table::Execution;
using table::Groups;

io::OutputSpec output_spec(const std::string& path, const OutputOptions& options) {
  const std::string file = path == "-" ? "" : path;
  const io::Format format = io::format_of(file);
  if (options.pretty && io::is_binary(format))
    throw detail::usage_error(detail::setting("pretty") + " makes text, not HDF5, netCDF or Parquet");
  return {file, options.pretty ? io::Format::pretty : format, options.overwrite, options.command};
}

/// Cells of text tables are normally written to a text file verbatim. They are parsed as numbers if the
/// format is typed, or if their spelling, such as a decimal comma, would confuse the file's readers.
bool is_saved_as_number(const io::ColumnInfo& column, io::Format format) {
  return column.type == ColumnType::cell && !column.key && !column.has_words &&
         (io::is_binary(format) || column.format != io::CellFormat());
}

io::Kind least_kind(const io::ColumnInfo& column, io::Format format) {
  if (column.type == ColumnType::float32 || column.type == ColumnType::float64) return io::Kind::real;
  return table::holds_numbers(column.type) || is_saved_as_number(column, format) ? io::Kind::integer
                                                                                 : io::Kind::text;
}

auto number_reader(const io::ColumnInfo& column) {
  return [reading = std::make_shared<table::ColumnReading>(table::number_reading(column)),
          origin = table::origin_of("the result", {column})](std::size_t rows, const io::Column& cells) {
    return reading->read(cells, {rows, {&cells, 1}, origin});
  };
}

io::OutputColumn output_column(const io::ColumnInfo& column, io::Format format, Groups groups) {
  return {
      .name = column.name,
      .kind = least_kind(column, format),
      .float32 = column.type == ColumnType::float32 && (!column.group_keys || format == io::Format::netcdf),
      .units = column.bins ? column.bins->units : column.units,
      .calendar = column.bins ? column.bins->calendar : column.calendar,
      .decimal_places = column.type == ColumnType::cell ? column.decimal_places : std::nullopt,
      // The count of a group that was dropped is not 0.
      .counts = column.counts && groups == Groups::all && !column.dimensions.empty()};
}

/// The positions of the columns that become a grid's dimensions. None, unless all keys are still there.
std::vector<std::size_t> grid_keys(const Columns& columns) {
  std::vector<std::size_t> keys;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const auto is_copied = [&](std::size_t key) { return columns[key].dimensions == columns[i].dimensions; };
    if (columns[i].key && columns[i].dimensions.size() == 1 && std::ranges::none_of(keys, is_copied))
      keys.push_back(i);
  }
  if (keys.empty() || columns[keys.front()].group_keys != keys.size()) return {};
  // Without a variable, a grid would not show which of its cells have a group.
  if (keys.size() == columns.size() && (keys.size() > 1 || columns.front().bins)) return {};
  return keys;
}

/// A table's rows, in the form that a format takes.
class SavedRows {
 public:
  SavedRows(table::Relation& relation, Groups groups, io::Format format, detail::Dealing dealing,
            Execution& execution)
      : columns_(table::listed_columns(relation.columns())) {
    for (const io::ColumnInfo& column : columns_) header.push_back(output_column(column, format, groups));
    const std::vector<std::size_t> keys = format == io::Format::netcdf && groups != Groups::none
                                              ? grid_keys(columns_)
                                              : std::vector<std::size_t>();
    const table::Demand demand{.execution = execution,
                               .requests = table::all_requests(columns_),
                               .order = keys.empty() ? table::Order::exact : table::Order::any,
                               .read_twice = !respelled_columns(format).empty(),
                               .dealing = dealing,
                               .split_by_ranks = true,
                               .leeway = table::Leeway::all};
    node = table::resumable(execution, relation.open(demand).node, columns_.size(),
                            table::origin_of("the result", columns_));
    for (const std::size_t key : keys) {
      header[key].dimension = true;
      if (keys.size() == 1 && !columns_[key].bins && columns_[key].date_calendar.empty()) {
        sort_along(key);
      } else {
        add_axis(key, execution.runtime().memory.budget().bookkeeping() / keys.size());
      }
    }
    if (io::is_binary(format)) {
      read_cells_as_numbers();
    } else {
      respell_cells(format);
    }
    node = table::with_times_for(format, node, header);
  }

  detail::NodePtr node;
  std::vector<io::OutputColumn> header;

 private:
  void sort_along(std::size_t key) {
    const auto [sorted, cells_are_numbers] = table::sorted_along(node, columns_, key);
    node = sorted;
    if (cells_are_numbers) header[key].kind = io::Kind::integer;
  }

  void add_axis(std::size_t key, std::size_t most_bytes) {
    const io::ColumnInfo& column = columns_[key];
    const std::shared_ptr<table::CodedAxis> axis = column.bins ? table::bin_axis(column)
                                                   : !column.date_calendar.empty()
                                                       ? table::date_axis(column, most_bytes, header[key])
                                                       : table::value_axis(column, most_bytes);
    header[key].axis = axis;
    if (column.type == ColumnType::cell) header[key].kind = io::Kind::integer;  // The axis decides.
    node = table::with_key_codes(node, key, axis);
  }

  /// The writer converts the cells itself, because one late word makes the whole column text.
  void read_cells_as_numbers() {
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      if (columns_[i].type == ColumnType::cell && header[i].kind != io::Kind::text && !header[i].axis)
        header[i].read_numbers = number_reader(columns_[i]);
    }
  }

  /// Those whose decimal commas would become points.
  std::vector<std::size_t> respelled_columns(io::Format format) const {
    std::vector<std::size_t> found;
    for (std::size_t i = 0; i < columns_.size() && !io::is_binary(format); ++i) {
      if (is_saved_as_number(columns_[i], format) && columns_[i].format.decimal_point != '.')
        found.push_back(i);
    }
    return found;
  }

  /// Text output is streamed, so a word far down a numeric column must be found in an earlier pass.
  void find_words(const std::vector<std::size_t>& candidates) {
    if (candidates.empty()) return;
    std::vector<std::uint64_t> has_words(candidates.size());
    node->run_action("look for words", [&] {
      std::vector<table::ColumnReading> readings;
      readings.reserve(candidates.size());
      for (const std::size_t column : candidates) readings.emplace_back(columns_[column], io::Reading::any);
      for (const int partition : node->own_partitions()) {
        table::each_batch(*node, partition, [&](const io::Batch& batch) {
          for (std::size_t i = 0; i < candidates.size(); ++i) {
            const io::Column cells = readings[i].read(batch.columns[candidates[i]], batch);
            for (std::size_t row = 0; cells.may_hold(io::Kind::text) && row < batch.rows; ++row)
              has_words[i] |= cells.kind(row) == io::Kind::text ? 1 : 0;
          }
        });
      }
      node->runtime().comm.sum(has_words);
    });
    for (std::size_t i = 0; i < candidates.size(); ++i) columns_[candidates[i]].has_words = has_words[i] != 0;
  }

  /// Text keeps its spelling, except for missing-value markers and decimal commas.
  void respell_cells(io::Format format) {
    find_words(respelled_columns(format));
    using As = table::ColumnReading::As;
    std::vector<table::ColumnReading> readings;
    for (const io::ColumnInfo& column : columns_) {
      readings.emplace_back(column, is_saved_as_number(column, format) ? io::Reading::any : io::Reading::key,
                            column.format.decimal_point == '.' ? As::codes : As::plain_numbers);
    }
    node = table::reread(node, std::move(readings));
  }

  Columns columns_;
};

}  // namespace

void check_output(const Context& ctx, const std::string& path, const OutputOptions& options) {
  detail::Session& session = *detail::session_of(ctx);
  session.collectively("check_output", [&] { io::open_output(session.runtime, output_spec(path, options)); });
}

std::uint64_t Table::save(const std::string& path, const OutputOptions& options) const {
  const io::OutputSpec spec = output_spec(path, options);
  std::unique_ptr<io::Output> output;
  query_->session->collectively("save", [&] { output = io::open_output(query_->session->runtime, spec); });
  const table::RelationPtr relation = query_->bind("save");
  Execution execution(query_->session, Execution::Purpose::run, options.checkpoint);
  // Parts are files of rows, so they are never a grid.
  const SavedRows rows(
      *relation, io::output::names_folder(spec.path) ? Groups::none : query_->groups, spec.format,
      output->writes_early() ? detail::Dealing::in_turns : detail::Dealing::in_blocks, execution);

  std::uint64_t count = 0;
  rows.node->run_action("write", [&] {
    output->start(rows.header);
    count = output->commit(rows.node->placement(), [&](int partition) {
      table::each_batch(*rows.node, partition,
                        [&](const io::Batch& batch) { output->write(partition, batch.rows, batch.columns); });
    });
  });
  execution.remove_checkpoints();
  return count;
}

}  // namespace fanin
