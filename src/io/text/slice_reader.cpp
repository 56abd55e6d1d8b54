#include "io/text/slice_reader.hpp"

#include "io/text/boundary.hpp"
#include "io/text/characters.hpp"
#include "io/text/under_header.hpp"

namespace fanin::io::text {
namespace {

void skip_line_ends(Window& window) {
  while (!window.peek(1).empty() && is_line_end(window.bytes().front())) window.consume(1);
}

}  // namespace

SliceReader::SliceReader(std::shared_ptr<TableInputs> inputs, std::vector<ColumnRequest> requests,
                         std::vector<std::string> hints)
    : inputs_(std::move(inputs)),
      requests_(std::move(requests)),
      hints_(std::move(hints)),
      first_binding_(bind(inputs_->first_sample())) {}

std::shared_ptr<const Binding> SliceReader::bind(const Sample& sample) const {
  Layout layout = find_layout(sample, inputs_->options, hints_);
  std::vector<std::size_t> fields = match_columns(layout, requests_, sample.name);
  return std::make_shared<const Binding>(Binding{std::move(layout), std::move(fields)});
}

/// The window stands at the first row. There is no binding if the file is blank.
OpenFile SliceReader::open(std::size_t file) const {
  OpenFile opened{inputs_->open_table(file), first_binding_};
  Window& window = *opened.window;
  const std::string& known = first_layout().preamble;
  if (!first_layout().has_rows || window.peek(known.size()) != known) {
    const Sample sample = Sample::take(window, inputs_->options);
    opened.binding = sample.blank() ? nullptr : bind(sample);
    if (!opened.binding) return opened;
  }
  window.consume(opened.binding->layout.preamble.size());
  pass_rows_under_header(window, opened.binding->layout);
  opened.rows_start = window.offset();
  return opened;
}

void SliceReader::pass_rows_under_header(Window& window, const Layout& layout) const {
  const ReadOptions& options = inputs_->options;
  for (std::size_t left = options.skip_after_header.value_or(0); left > 0;) {
    const FirstLines lines = FirstLines::peek(window, options.comment);
    const auto rows = RowsUnderHeader::take(lines, layout.dialect, left);
    if (rows.count == 0 && lines.whole) break;
    if (rows.count == 0) throw window.too_long("row under the header");
    window.consume(rows.bytes);
    left -= rows.count;
  }
  if (options.skip_after_header || !options.header) return;

  const auto rows =
      RowsUnderHeader::find(FirstLines::peek(window, options.comment), layout, format_of(options));
  if (rows.in_doubt || (rows.count > 0 && rows.named != first_layout().under_header)) {
    const std::string message = rows.message(window.place(window.offset_of(rows.named.data())));
    if (rows.in_doubt) throw detail::input_error(message);
    inputs_->note(rows.named, message);
  }
  window.consume(rows.bytes);
}

bool SliceReader::start(Paused& paused, const Slice& slice) {
  OpenFile file = open(slice.file);
  Boundary boundary = Boundary::certain;
  if (const auto known = inputs_->record_starts.find({slice.file, slice.begin});
      file.binding && known != inputs_->record_starts.end()) {
    Window::Mark mark = known->second;
    mark.offset += file.window->reach(slice.begin) - slice.begin;
    file.window->go_to(mark);
  } else if (file.binding) {
    boundary = seek_record(*file.window, slice.begin, file.binding->layout.dialect);
  }
  if (boundary == Boundary::malformed) {
    check_rows({slice.file, 0, slice.begin});
    // Otherwise the fault is in the footer, and so is the slice.
    if (inputs_->options.skip_footer.value_or(0) == 0)
      throw detail::input_error(file.window->name() + " changed while it was read");
  }
  if (!file.binding || boundary == Boundary::malformed) {
    inputs_->runtime.recorder.stage().input_bytes +=
        std::min(slice.end, file.window->input().size) - slice.begin;
    return false;
  }
  paused.unseen_bytes = boundary == Boundary::inferred ? slice.begin : 0;
  paused.reader->open(std::move(file));
  return true;
}

void SliceReader::read(const Slice& slice, VisitBatch visit, const SetAside& set_aside) {
  // The reader is taken out meanwhile, so that a failure or a nested call cannot leave it half way.
  Paused paused = std::exchange(paused_, {});
  if (!paused.reader) paused.reader = std::make_unique<RowReader>(requests_, inputs_->options);
  const bool goes_on = paused.slice && paused.slice->file == slice.file && paused.slice->end == slice.begin;
  if (!goes_on && !start(paused, slice)) return;

  RowReader& reader = *paused.reader;
  SliceMeter meter(inputs_->runtime, slice);
  const auto metered = [&](const Batch& batch) {
    meter.count(batch.rows, reader.window());
    visit(batch);
  };
  try {
    for (const std::string& note : reader.read(slice.end, metered, set_aside)) inputs_->note(note, note);
  } catch (const Error& error) {
    // A bad quote before the slice can make its rows look wrong, and is then the fault to report.
    if (error.kind() == Error::Kind::input && paused.unseen_bytes != 0)
      check_rows({slice.file, 0, paused.unseen_bytes});
    throw;
  }
  meter.count(0, reader.window());
  // A decompressor may hold much memory, which the next file needs.
  if (slice.end == Slice::file_end) reader.open({});
  paused.slice = slice;
  paused_ = std::move(paused);
}

/// Throws the first fault in the form of the rows at a file's start.
void SliceReader::check_rows(const Slice& slice) {
  RowReader reader({}, inputs_->options);
  reader.open(open(slice.file));
  reader.read(slice.end, [](const Batch& /*batch*/) {});
}

SliceReader::Extent SliceReader::measure(const Slice& slice, std::uint64_t start) {
  OpenFile file = open(slice.file);
  if (!file.binding) return {start, slice.end};
  Window& window = *file.window;
  if (slice.begin != 0) {
    const std::uint64_t begin = window.reach(slice.begin);
    if (start != 0) {
      window.seek(begin + start - slice.begin);
    } else if (begin > window.offset()) {
      window.seek(begin - 1);
      window.skip_line();
    }
    skip_line_ends(window);
    start = slice.begin + window.offset() - begin;
    window.go_to({window.offset(), 1});
  }
  RowReader reader({}, {.skip_footer = 0});
  reader.open(std::move(file));
  reader.read(
      slice.end, [](const Batch& /*batch*/) {}, [](const BadRow& /*row*/) {});
  skip_line_ends(window);
  return {start, slice.end + window.offset() - window.text_offset(slice.end),
          window.line_at(window.offset()) - 1};
}

}  // namespace fanin::io::text
