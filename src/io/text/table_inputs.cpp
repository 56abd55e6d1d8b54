#include "io/text/table_inputs.hpp"

#include <fmt/format.h>

#include "fanin/detail/codec/codec.hpp"

namespace fanin::io::text {

TableInputs::TableInputs(detail::Runtime& runtime, std::vector<InputFile> files, ReadOptions options)
    : TextFiles(runtime, std::move(files)), options(std::move(options)), first_sample_(find_first_sample()) {}

std::unique_ptr<Window> TableInputs::open_table(std::size_t file) {
  if (auto sampled = sampled_streams_.extract(file)) return std::move(sampled.mapped());
  auto window = open(file);
  if (!options.bad_rows.empty()) window->count_lines();
  for (int line = 0; line < options.skip.value_or(0) && !window->peek(1).empty(); ++line) window->skip_line();
  return window;
}

Sample TableInputs::find_first_sample() {
  for (std::size_t file = 0; file < files.size(); ++file) {
    if (files[file].size == 0 && !files[file].stream) continue;
    const int reader = first_reader(runtime.hosts, files[file]);
    detail::ByteBuffer bytes;
    if (runtime.comm.rank() == reader) {
      auto window = open_table(file);
      bytes = detail::to_bytes(Sample::take(*window, options));
      if (files[file].stream) sampled_streams_[file] = std::move(window);
    }
    runtime.comm.broadcast(bytes, reader);
    if (auto sample = detail::from_bytes<Sample>(bytes.view()); !sample.blank()) return sample;
  }
  throw detail::input_error(
      fmt::format("{} is empty{}{}", display_name(files[0]),
                  options.skip ? " after the lines that " + detail::setting("skip") + " passes over" : "",
                  files.size() > 1 ? ", and so are the other inputs" : ""));
}

std::string TableInputs::describe_reading(const std::vector<ColumnRequest>& requests) const {
  std::string text = fmt::format("table {} {} {} {} {}", int{options.delimiter.value_or('\n')},
                                 options.skip.value_or(-1), options.header, options.decimal_comma,
                                 options.quotes ? static_cast<int>(*options.quotes) : -1);
  for (const std::string& marker : options.missing)
    text += fmt::format(" missing {}:{}", marker.size(), marker);
  if (!options.comment.empty())
    text += fmt::format(" comment {}:{}", options.comment.size(), options.comment);
  if (options.skip_after_header) text += fmt::format(" after header {}", *options.skip_after_header);
  if (options.skip_footer) text += fmt::format(" footer {}", *options.skip_footer);
  if (options.row_names) text += " row names";
  if (!options.bad_rows.empty()) text += " bad rows";
  for (const ColumnRequest& request : requests) {
    text += fmt::format(" {} {}:{}", static_cast<int>(request.reading), request.name.size(), request.name);
  }
  return text;
}

void TableInputs::note(std::string_view subject, const std::string& text) {
  constexpr std::size_t most_notes = 5;
  if (noted_.size() > most_notes || !noted_.emplace(subject).second) return;
  runtime.note(noted_.size() > most_notes ? text + "; further such lines get no note" : text);
}

}  // namespace fanin::io::text
