#include "io/text/lammps_table.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/allowances.hpp"
#include "io/encoding/flatten.hpp"
#include "io/text/characters.hpp"
#include "io/text/lammps_reader.hpp"

namespace fanin::io::text {
namespace {

std::string_view from_first_word(std::string_view text) {
  return text.substr(find_byte(text, 0, [](char c) { return !is_white_space(c); }));
}

class DumpSource final : public EncodedSource<SplitSource<TableSource>> {
 public:
  DumpSource(const std::shared_ptr<TableInputs>& inputs, const std::vector<ColumnRequest>& requests,
             DumpQuery query, PartitionCount partitions, RowFilter* filter)
      : EncodedSource(inputs, partitions, "dump " + inputs->describe_reading(requests), filter),
        inputs_(*inputs),
        query_(std::move(query)),
        index_(*inputs, splits_) {}

  void read_encoded(int partition, VisitBatch visit) override {
    for (const Slice& slice : splits_.slices(partition)) {
      // The reader is taken out meanwhile, so that a failure or a nested call cannot leave it half way.
      std::unique_ptr<DumpReader> reader = std::move(paused_);
      if (!reader || paused_at_ != FileCut(slice.file, slice.begin))
        reader = std::make_unique<DumpReader>(inputs_, query_, index_, slice);
      SliceMeter meter(inputs_.runtime, slice);
      reader->read(slice.end, [&](const Batch& batch) {
        meter.count(batch.rows, reader->window());
        visit(batch);
      });
      meter.count(0, reader->window());
      if (slice.end == Slice::file_end) continue;
      paused_ = std::move(reader);
      paused_at_ = {slice.file, slice.end};
    }
  }

 private:
  TableInputs& inputs_;
  DumpQuery query_;
  DumpIndex index_;
  std::unique_ptr<DumpReader> paused_;
  FileCut paused_at_;
};

class DumpTable final : public TableFiles {
 public:
  explicit DumpTable(std::shared_ptr<TableInputs> inputs) : inputs_(std::move(inputs)) {
    const std::string_view rows = find_first_step();
    add_row_columns(rows);
    // A column of the rows hides a step's field of the same name.
    std::vector<ColumnInfo> leading;
    for (const auto& [name, value] : first_.fields) {
      if (std::ranges::find(columns_, name, &ColumnInfo::name) != columns_.end()) continue;
      const bool listed = name.starts_with("time");
      (listed ? leading : columns_)
          .push_back({.name = std::string(name),
                      .numeric = true,
                      .type = name == "timestep" ? ColumnType::int64 : ColumnType::float64,
                      .visibility = listed ? Visibility::listed : Visibility::by_name});
    }
    columns_.insert(columns_.begin(), leading.begin(), leading.end());
  }

  std::vector<ColumnInfo> columns(const std::vector<std::string>& /*hints*/) override { return columns_; }

  std::string describe() override {
    std::string text =
        fmt::format("format: LAMMPS dump\nfirst step: {} {} at timestep {}\n", first_.rows,
                    detail::printable(in_lower_case(first_.noun)), as_text(first_.fields.front().value));
    if (!units_.empty()) text += fmt::format("units: {}\n", detail::printable(units_));
    text += "columns, typed by their first rows:\n";
    for (const ColumnInfo& column : columns_) {
      text +=
          fmt::format("  {:6}  {}{}\n", column.numeric ? "number" : "text", detail::printable(column.name),
                      column.visibility == Visibility::by_name ? " (of the box; read only by name)" : "");
    }
    return text;
  }

  std::unique_ptr<TableSource> scan(const std::vector<ColumnRequest>& requests,
                                    const ScanHints& allowed) override {
    RowFilter* filter = allowed.filter.get();
    detail::Runtime& runtime = inputs_->runtime;
    std::unique_ptr<TableSource> source;
    runtime.comm.collectively("opening the dump", [&] {
      detail::require_budget(runtime.memory.budget().total, budget_to_read_text(requests.size()),
                             fmt::format("reading {} columns", requests.size()));
      source = std::make_unique<DumpSource>(inputs_, requests, query_for(requests),
                                            PartitionCount::of(inputs_->options, allowed),
                                            filter && !filter->keeps_cuts ? filter : nullptr);
    });
    return source;
  }

 private:
  /// Takes the first step of the sample that has rows, or else its last, and returns those rows.
  std::string_view find_first_step() {
    const Sample& sample = inputs_->first_sample();
    const auto locate = [&](const char* byte) {
      return fmt::format("{}, line {}", sample.name, 1 + count_line_ends({sample.text.data(), byte}));
    };
    std::string_view text = from_first_word(sample.text);
    DumpStep step;
    for (; first_.rows == 0 && text.starts_with(item_mark) && step.parse(text, locate); first_ = step) {
      text = from_first_word(text.substr(step.bytes));
      if (units_.empty()) units_ = step.units;
    }
    if (first_.fields.empty()) {
      throw detail::input_error(
          fmt::format("{}, line 1: {} is cut off: the file ends in its header", sample.name, step.label()));
    }
    return text.substr(0, find_item(text));
  }

  void add_row_columns(std::string_view rows) {
    const CellFormat format = format_of(inputs_->options);
    for (std::string_view names = first_.columns; !names.empty();)
      columns_.push_back({.name = std::string(take_word(names)), .numeric = true, .format = format});
    if (columns_.size() > column_limit) {
      throw detail::input_error(fmt::format("{} has more columns than the limit of {}",
                                            inputs_->first_sample().name, column_limit));
    }
    for (std::size_t end = 0; (end = find_byte(rows, 0, is_line_end)) < rows.size();
         rows.remove_prefix(end + 1)) {
      std::string_view row = rows.substr(0, end);
      for (ColumnInfo& column : columns_) {
        column.has_words |= std::holds_alternative<std::string_view>(format.parse(take_word(row)));
        column.numeric = !column.has_words;
      }
    }
  }

  DumpQuery query_for(const std::vector<ColumnRequest>& requests) const {
    const std::vector<std::size_t> positions =
        match_columns({.columns = columns_}, requests, inputs_->first_sample().name);
    DumpQuery query{.units = units_};
    for (std::size_t i = 0; i < requests.size(); ++i) {
      const ColumnInfo& column = columns_[positions[i]];
      const bool of_step = column.type != ColumnType::cell;
      query.sources.push_back({of_step, of_step ? query.step_fields.size() : query.row_requests.size()});
      of_step ? query.step_fields.push_back(column.name) : query.row_requests.push_back(requests[i]);
    }
    return query;
  }

  std::shared_ptr<TableInputs> inputs_;
  DumpStep first_;
  std::string units_;
  std::vector<ColumnInfo> columns_;
};

}  // namespace

bool is_lammps_dump(const TableInputs& inputs) {
  const ReadOptions& options = inputs.options;
  return !options.skip && options.header && options.comment.empty() &&
         starts_with_header_item(from_first_word(inputs.first_sample().text));
}

std::unique_ptr<TableFiles> lammps_table(std::shared_ptr<TableInputs> inputs) {
  const ReadOptions& options = inputs->options;
  for (const auto& [given, name] :
       {std::pair(!options.bad_rows.empty(), "bad_rows"), std::pair(options.skip_footer > 0, "skip_footer"),
        std::pair(options.skip_after_header > 0, "skip_after_header"),
        std::pair(options.row_names, "row_names"),
        std::pair(options.delimiter.value_or(' ') != ' ', "delimiter")}) {
    if (!given) continue;
    throw detail::usage_error(fmt::format("{} is a LAMMPS dump, to which {} does not apply",
                                          inputs->first_sample().name, detail::setting(name)));
  }
  inputs->cuts_compressed = false;  // Looking back for a step's header would decompress much of it twice.
  return std::make_unique<DumpTable>(std::move(inputs));
}

}  // namespace fanin::io::text
