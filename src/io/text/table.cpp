#include "io/text/table.hpp"

#include <fmt/format.h>
#include <xxhash.h>

#include "io/allowances.hpp"
#include "io/text/bad_rows.hpp"
#include "io/text/characters.hpp"
#include "io/text/lammps_table.hpp"
#include "io/text/record_starts.hpp"

namespace fanin::io::text {
namespace {

class TextTableSource final : public SplitSource<TableSource> {
 public:
  TextTableSource(const std::shared_ptr<TableInputs>& inputs, const std::vector<ColumnRequest>& requests,
                  const std::vector<std::string>& hints, PartitionCount partitions, RowFilter* filter)
      : SplitSource(inputs, partitions, inputs->describe_reading(requests), filter),
        reader_(inputs, requests, hints) {}

  const Layout& first_layout() const { return reader_.first_layout(); }

  /// Collective.
  void set_bad_rows_aside(const std::shared_ptr<TableInputs>& inputs,
                          const std::vector<ColumnRequest>& requests, const std::vector<std::string>& hints) {
    reading_.emplace(TableReading{inputs, splits_, hints});
    for (const ColumnRequest& request : requests) {
      if (request.reading == Reading::number) reading_->numbers.insert(request.name);
    }
    for (const InputFile& file : inputs->files)
      reading_->paths_hash = XXH3_64bits_withSeed(file.path.data(), file.path.size(), reading_->paths_hash);
    reading_->fingerprint = fingerprint_inputs(
        inputs->files, fmt::format("{} in {}", inputs->describe_reading({}), placement().partitions()));
    bad_rows_ = &BadRowList::covering(*reading_);
    if (inputs->record_starts.empty()) inputs->record_starts = find_record_starts(splits_, reader_);
  }

  void read(int partition, VisitBatch visit) override {
    const auto read_slices = [&](const SetAside& set_aside) {
      for (const Slice& slice : splits_.slices(partition)) reader_.read(slice, visit, set_aside);
    };
    bad_rows_ != nullptr ? bad_rows_->during(*reading_, partition, read_slices) : read_slices({});
  }

 private:
  SliceReader reader_;
  std::optional<TableReading> reading_;
  BadRowList* bad_rows_ = nullptr;  ///< The runtime owns it.
};

class TextTable final : public TableFiles {
 public:
  explicit TextTable(std::shared_ptr<TableInputs> inputs) : inputs_(std::move(inputs)) {}

  std::vector<ColumnInfo> columns(const std::vector<std::string>& hints) override {
    hints_ = hints;
    Layout found = layout();
    doubt_ = found.doubt;
    for (ColumnInfo& column : found.columns) column.sets_words_aside = !inputs_->options.bad_rows.empty();
    return std::move(found.columns);
  }

  std::string describe() override {
    return describe_layout(layout(), inputs_->runtime.options.setting_style);
  }

  std::unique_ptr<TableSource> scan(const std::vector<ColumnRequest>& requests,
                                    const ScanHints& allowed) override {
    RowFilter* filter = allowed.filter.get();
    // A list of bad rows covers all files, and all plans of them have the same cuts.
    const bool skips_files = filter && !filter->keeps_cuts && inputs_->options.bad_rows.empty();
    PartitionCount partitions = PartitionCount::of(inputs_->options, allowed);
    partitions.by_ranks &= inputs_->options.bad_rows.empty();
    std::vector<std::string> hints = hints_;
    for (const ColumnRequest& request : requests) hints.push_back(request.name);
    detail::Runtime& runtime = inputs_->runtime;
    std::unique_ptr<TextTableSource> source;
    runtime.comm.collectively("opening the table", [&] {
      detail::require_budget(runtime.memory.budget().total, budget_to_read_text(requests.size()),
                             fmt::format("reading {} columns", requests.size()));
      source = std::make_unique<TextTableSource>(inputs_, requests, hints, partitions,
                                                 skips_files ? filter : nullptr);
      // Names that came from a guessed header do not confirm it.
      if (!doubt_.empty()) throw detail::input_error(doubt_);
      const Layout& layout = source->first_layout();
      if (runtime.comm.rank() == 0 && !layout.note.empty()) inputs_->note(layout.under_header, layout.note);
      if (!inputs_->options.bad_rows.empty()) source->set_bad_rows_aside(inputs_, requests, hints);
    });
    return source;
  }

 private:
  Layout layout() const {
    Layout found;
    inputs_->runtime.comm.collectively("finding the header", [&] {
      found = find_layout(inputs_->first_sample(), inputs_->options, hints_);
    });
    return found;
  }

  std::shared_ptr<TableInputs> inputs_;
  std::vector<std::string> hints_;
  std::string doubt_;
};

}  // namespace

std::unique_ptr<TableFiles> find_text_table(detail::Runtime& runtime, std::vector<InputFile> files,
                                            const ReadOptions& options) {
  if (std::min({options.skip.value_or(0), options.skip_after_header.value_or(0),
                options.skip_footer.value_or(0)}) < 0)
    throw detail::usage_error("the number of lines to skip cannot be negative");
  if (const std::string& marker = options.comment;
      !marker.empty() &&
      (is_blank(marker[0]) || marker[0] == '"' || std::ranges::any_of(marker, is_line_end))) {
    throw detail::usage_error(detail::setting("comment") +
                              " cannot start with a blank or a quote, or hold a line end");
  }
  if (options.delimiter && (is_line_end(*options.delimiter) || *options.delimiter == '"')) {
    throw detail::usage_error("the delimiter cannot be a quote or a line end");
  }
  if (options.table != "/") {
    throw detail::usage_error(
        fmt::format("{} is for HDF5, but {} is text", detail::setting("table"), display_name(files[0])));
  }
  auto inputs = std::make_shared<TableInputs>(runtime, std::move(files), options);
  if (is_lammps_dump(*inputs)) return lammps_table(std::move(inputs));
  return std::make_unique<TextTable>(std::move(inputs));
}

}  // namespace fanin::io::text
