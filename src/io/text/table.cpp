#include "io/text/table.hpp"

#include <fmt/core.h>

#include <map>

#include "fanin/codec/codec.hpp"
#include "io/text/boundary.hpp"
#include "io/text/characters.hpp"
#include "io/text/rows.hpp"
#include "io/text/splits.hpp"

namespace fanin::io::text {
namespace {

/// A table's files, whose windows open after the lines that are skipped.
class TableInputs : public TextFiles {
 public:
  TableInputs(detail::Runtime& runtime, std::vector<InputFile> files, ReadOptions options)
      : TextFiles(runtime, std::move(files)), options(std::move(options)) {}

  std::unique_ptr<Window> open_table(std::size_t file) {
    if (auto sampled = sampled_streams_.extract(file)) return std::move(sampled.mapped());
    auto window = open(file);
    for (int line = 0; line < options.skip.value_or(0) && !window->peek(1).empty(); ++line)
      window->skip_line();
    return window;
  }

  /// The sample of the first file that is not blank. Collective.
  Sample first_sample() {
    for (std::size_t file = 0; file < files.size(); ++file) {
      if (files[file].size == 0 && !files[file].stream) continue;
      const int reader = first_reader(runtime.hosts, files[file]);
      detail::ByteBuffer bytes;
      if (runtime.comm.rank() == reader) {
        auto window = open_table(file);
        bytes = detail::to_bytes(Sample::take(*window));
        if (files[file].stream) sampled_streams_[file] = std::move(window);
      }
      runtime.comm.broadcast(bytes, reader);
      if (auto sample = detail::from_bytes<Sample>(bytes.view()); !sample.blank()) return sample;
    }
    throw detail::input_error(fmt::format("{} is empty{}{}", display_name(files[0]),
                                          options.skip ? " after the lines that --skip passes over" : "",
                                          files.size() > 1 ? ", and so are the other inputs" : ""));
  }

  const ReadOptions options;

 private:
  std::map<std::size_t, std::unique_ptr<Window>> sampled_streams_;
};

std::string describe_reading(const ReadOptions& options, const std::vector<ColumnRequest>& requests) {
  std::string text = fmt::format("table {} {} {} {} {}", int{options.delimiter.value_or('\n')},
                                 options.skip.value_or(-1), options.header, options.decimal_comma,
                                 options.quotes ? static_cast<int>(*options.quotes) : -1);
  for (const std::string& marker : options.missing)
    text += fmt::format(" missing {}:{}", marker.size(), marker);
  for (const ColumnRequest& request : requests) {
    text += fmt::format(" {} {}:{}", static_cast<int>(request.reading), request.name.size(), request.name);
  }
  return text;
}

class TextTableSource final : public SplitSource<TableSource> {
 public:
  TextTableSource(const std::shared_ptr<TableInputs>& inputs, std::vector<ColumnRequest> requests,
                  std::vector<std::string> hints, const Sample& first)
      : SplitSource(inputs, inputs->options.partitions, describe_reading(inputs->options, requests)),
        inputs_(*inputs),
        requests_(std::move(requests)),
        hints_(std::move(hints)),
        first_binding_(bind(first)) {}

  void read(int partition, VisitBatch visit) override {
    for (const Slice& slice : splits_.slices(partition)) {
      // The reader is taken out meanwhile, so that a failure or a nested call cannot leave it half way.
      Paused paused = std::exchange(paused_, {});
      if (!paused.reader) paused.reader = std::make_unique<RowReader>(requests_, inputs_.options);
      const bool goes_on =
          paused.slice && paused.slice->file == slice.file && paused.slice->end == slice.begin;
      if (!goes_on && !start(paused, slice)) continue;
      read_slice(paused, slice, visit);
      paused.slice = slice;
      paused_ = std::move(paused);
    }
  }

 private:
  /// A reader, where it stopped.
  struct Paused {
    std::unique_ptr<RowReader> reader;
    std::optional<Slice> slice;
    std::uint64_t unseen_bytes =
        0;  ///< The start of the file, whose quotes the reader took to be well formed.
  };

  std::shared_ptr<const Binding> bind(const Sample& sample) const {
    Layout layout = find_layout(sample, inputs_.options, hints_);
    std::vector<std::size_t> fields = match_columns(layout, requests_, sample.name);
    return std::make_shared<const Binding>(Binding{std::move(layout), std::move(fields)});
  }

  /// Moves a window past its file's header. Returns nothing if the file is blank.
  std::shared_ptr<const Binding> read_header(Window& window) const {
    std::shared_ptr<const Binding> binding = first_binding_;
    const std::string& known = binding->layout.preamble;
    if (!binding->layout.has_rows || window.peek(known.size()) != known) {
      const Sample sample = Sample::take(window);
      if (sample.blank()) return nullptr;
      binding = bind(sample);
    }
    window.consume(binding->layout.preamble.size());
    return binding;
  }

  bool start(Paused& paused, const Slice& slice) {
    auto window = inputs_.open_table(slice.file);
    auto binding = read_header(*window);
    if (!binding) {
      inputs_.runtime.recorder.stage().input_bytes += std::min(slice.end, window->input().size) - slice.begin;
      return false;
    }
    const Boundary boundary = seek_record(*window, slice.begin, binding->layout.dialect);
    if (boundary == Boundary::malformed) {
      check_rows({slice.file, 0, slice.begin});
      throw detail::input_error(window->name() + " changed while it was read");
    }
    paused.unseen_bytes = boundary == Boundary::inferred ? slice.begin : 0;
    paused.reader->open(std::move(window), std::move(binding));
    return true;
  }

  void read_slice(Paused& paused, const Slice& slice, VisitBatch visit) {
    RowReader& reader = *paused.reader;
    SliceMeter meter(inputs_.runtime, slice);
    try {
      reader.read(slice.end, [&](const Batch& batch) {
        meter.count(batch.rows, reader.window());
        visit(batch);
      });
    } catch (const Error& error) {
      // A bad quote before the slice can make its rows look wrong, and is then the fault to report.
      if (error.kind() == Error::Kind::input && paused.unseen_bytes != 0)
        check_rows({slice.file, 0, paused.unseen_bytes});
      throw;
    }
    meter.count(0, reader.window());
  }

  /// Throws the first fault in the form of the rows at a file's start.
  void check_rows(const Slice& slice) {
    auto window = inputs_.open_table(slice.file);
    auto binding = read_header(*window);
    RowReader reader({}, inputs_.options);
    reader.open(std::move(window), std::move(binding));
    reader.read(slice.end, [](const Batch& /*batch*/) {});
  }

  TableInputs& inputs_;
  std::vector<ColumnRequest> requests_;
  std::vector<std::string> hints_;
  std::shared_ptr<const Binding> first_binding_;  ///< It serves every file that starts with the same bytes.
  Paused paused_;
};

/// Every rank has the first sample, and comes to the same layout by itself.
class TextTable final : public TableFiles {
 public:
  explicit TextTable(std::shared_ptr<TableInputs> inputs)
      : inputs_(std::move(inputs)), sample_(inputs_->first_sample()) {}

  std::vector<ColumnInfo> columns(const std::vector<std::string>& hints) override {
    hints_ = hints;
    Layout found = layout();
    doubt_ = found.doubt;
    return std::move(found.columns);
  }

  std::string describe() override { return describe_layout(layout()); }

  std::unique_ptr<TableSource> open(const std::vector<ColumnRequest>& requests) override {
    std::vector<std::string> hints = hints_;
    for (const ColumnRequest& request : requests) hints.push_back(request.name);
    std::unique_ptr<TableSource> source;
    inputs_->runtime.comm.collectively("opening the table", [&] {
      source = std::make_unique<TextTableSource>(inputs_, requests, std::move(hints), sample_);
      // Names that came from a guessed header do not confirm it.
      if (!doubt_.empty()) throw detail::input_error(doubt_);
    });
    return source;
  }

 private:
  Layout layout() const {
    Layout found;
    inputs_->runtime.comm.collectively("finding the header",
                                       [&] { found = find_layout(sample_, inputs_->options, hints_); });
    return found;
  }

  std::shared_ptr<TableInputs> inputs_;
  Sample sample_;
  std::vector<std::string> hints_;
  std::string doubt_;
};

}  // namespace

std::unique_ptr<TableFiles> find_text_table(detail::Runtime& runtime, std::vector<InputFile> files,
                                            const ReadOptions& options) {
  if (options.skip.value_or(0) < 0)
    throw detail::usage_error("the number of lines to skip cannot be negative");
  if (options.delimiter && (is_line_end(*options.delimiter) || *options.delimiter == '"')) {
    throw detail::usage_error("the delimiter cannot be a quote or a line end");
  }
  if (options.table != "/") {
    throw detail::usage_error(fmt::format("--table is for HDF5, but {} is text", display_name(files[0])));
  }
  return std::make_unique<TextTable>(std::make_shared<TableInputs>(runtime, std::move(files), options));
}

}  // namespace fanin::io::text
