#include <algorithm>

#include "fanin/detail/io/output.hpp"
#include "table/query.hpp"
#include "table/rows/sorted_rows.hpp"
#include "table/rows/stored.hpp"
#include "table/saving/axes.hpp"
#include "table/saving/iso_text.hpp"
#include "table/saving/key_numbers.hpp"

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

/// Cells of text tables go to a text file as they were written. They are read as numbers where the file has
/// types, or where they were written in a way that the file's readers would not know.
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

/// Whether the text table's cells in column `key` of `sorted` can be stored as numbers. Collective.
bool keys_are_numbers(detail::Node& sorted, const io::ColumnInfo& column, std::size_t key) {
  struct Part {
    int partition;
    table::KeyNumbers numbers;
  };
  std::vector<Part> parts;
  sorted.run_action("read the keys", [&] {
    table::ColumnReading reading = table::number_reading(column);
    detail::ByteBuffer own;
    for (const int partition : sorted.own_partitions()) {
      Part part{partition, {}};
      table::each_batch(sorted, partition, [&](const io::Batch& batch) {
        part.numbers.add(reading.read(batch.columns[key], batch), batch.rows);
      });
      detail::store(own.extend(sizeof part), part);
    }
    for (const detail::ByteBuffer& bytes : sorted.runtime().comm.all_gather(own.view())) {
      for (std::size_t at = 0; at < bytes.size(); at += sizeof(Part))
        parts.push_back(detail::load<Part>(bytes.data() + at));
    }
  });
  std::ranges::sort(parts, {}, &Part::partition);
  table::KeyNumbers all;
  for (const Part& part : parts) all.append(part.numbers);
  return all.suffice();
}

/// A table's rows, in the form that a format takes.
class SavedRows {
 public:
  SavedRows(table::Relation& relation, Groups groups, io::Format format, detail::Dealing dealing,
            Execution& execution)
      : columns_(table::listed_columns(relation.columns())) {
    for (const io::ColumnInfo& column : columns_) {
      header.push_back(output_column(column, format, groups));
      const bool as_number = is_saved_as_number(column, format);
      if (as_number && io::is_binary(format)) header.back().read_numbers = number_reader(column);
      as_numbers_.push_back(as_number && !io::is_binary(format));
    }
    const std::vector<std::size_t> keys = format == io::Format::netcdf && groups != Groups::none
                                              ? grid_keys(columns_)
                                              : std::vector<std::size_t>();
    const table::Demand demand{.execution = execution,
                               .requests = table::all_requests(columns_),
                               .order = keys.empty() ? table::Order::exact : table::Order::any,
                               .dealing = dealing};
    node = table::resumable(execution, relation.open(demand).node, columns_.size(),
                            table::origin_of("the result", columns_));
    // A lone key has as many values as there are rows, so no rank may have to hold them.
    if (keys.size() == 1 && !columns_[keys.front()].bins) {
      sort_along(keys.front());
    } else {
      for (const std::size_t key : keys)
        add_axis(key, execution.runtime().memory.budget().bookkeeping() / keys.size());
    }
    std::vector<table::ColumnReading> readings;
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      using As = table::ColumnReading::As;
      const bool keeps_spelling = !io::is_binary(format) && columns_[i].format.decimal_point == '.';
      readings.emplace_back(columns_[i], as_numbers_[i] ? io::Reading::any : io::Reading::key,
                            keeps_spelling ? As::codes : As::plain_numbers);
    }
    node = table::with_times_for(format, table::reread(node, std::move(readings)), header);
  }

  detail::NodePtr node;
  std::vector<io::OutputColumn> header;

 private:
  void sort_along(std::size_t key) {
    const io::ColumnInfo& column = columns_[key];
    const bool has_cells = column.type == ColumnType::cell;
    node = table::sorted_rows(node,
                              {.keys = {{key, {.keys = true, .format = column.format}}},
                               .width = columns_.size(),
                               .read_twice = has_cells},
                              table::origin_of("the result", columns_));
    header[key].dimension = true;
    as_numbers_[key] = has_cells && keys_are_numbers(*node, column, key);
    if (as_numbers_[key]) header[key].kind = io::Kind::integer;
  }

  void add_axis(std::size_t key, std::size_t most_bytes) {
    const io::ColumnInfo& column = columns_[key];
    header[key].dimension = true;
    header[key].axis = column.bins ? table::bin_axis(column) : table::value_axis(column, most_bytes);
    if (column.type == ColumnType::cell) header[key].kind = io::Kind::integer;  // The axis decides.
  }

  Columns columns_;
  std::vector<bool> as_numbers_;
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
  const SavedRows rows(*relation, query_->groups, spec.format,
                       output->writes_early() ? detail::Dealing::in_turns : detail::Dealing::in_blocks,
                       execution);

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
