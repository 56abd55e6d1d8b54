#include <algorithm>

#include "fanin/detail/io/source.hpp"
#include "io/text/characters.hpp"
#include "io/text/scan.hpp"
#include "io/text/splits.hpp"

namespace fanin::io::text {
namespace {

using VisitTexts = detail::FunctionRef<void(std::span<const std::string_view>)>;

/// Reads one slice as lines or as pieces.
class LineReader {
 public:
  LineReader(Window& window, const Slice& slice, SliceMeter meter, Positions& ends, VisitTexts visit)
      : window_(window), end_(slice.end), meter_(meter), ends_(ends), visit_(visit) {}

  void read_lines() {
    while (window_.offset() < end()) {
      if (!take_short_lines() && !take_long_line() && !read_on("line")) break;
    }
    flush();
  }

  void read_pieces() {
    while (window_.offset() < end()) {
      if (!take_piece() && !read_on("word")) break;
    }
    flush();
  }

 private:
  std::uint64_t end() const { return window_.text_offset(end_); }

  /// The bytes whose meaning is settled: a last CR may be the start of a CRLF.
  std::string_view settled() const {
    std::string_view text = window_.bytes();
    if (!window_.at_end() && text.ends_with('\r')) text.remove_suffix(1);
    return text;
  }

  /// The position after the line end or white space at `at`.
  static std::size_t after(std::string_view text, std::size_t at) {
    return at + (detail::load<std::uint16_t>(text.data() + at) == ('\r' | '\n' << 8) ? 2 : 1);
  }

  bool take_short_lines() {
    const std::string_view text =
        settled().substr(0, std::min<std::uint64_t>(scan_limit, end() - window_.offset()));
    find_line_ends(text, ends_);
    std::size_t start = 0;
    for (std::size_t line = 0; line < ends_.count;) {
      const std::size_t count = std::min(ends_.count - line, batch_rows - size_);
      std::string_view* out = &batch_[size_];
      for (const std::size_t end : std::span(ends_.at).subspan(line, count)) {
        *out++ = {text.data() + start, end - start};
        start = after(text, end);
      }
      line += count;
      added(count, count);
    }
    window_.consume(start);
    return start != 0;
  }

  bool take_long_line() {
    const std::string_view text = settled();
    const std::size_t end = find_byte(text, 0, is_line_end);
    if (text.empty() || end > record_limit || (end == text.size() && !window_.at_end())) return false;
    batch_[size_] = text.substr(0, end);
    window_.consume(end == text.size() ? end : after(text, end));
    added(1, 1);
    return true;
  }

  bool take_piece() {
    constexpr std::size_t piece_bytes = 16 << 10;
    const std::string_view text = settled();
    if (text.empty()) return false;
    const std::size_t wanted = std::min<std::uint64_t>({piece_bytes, end() - window_.offset(), text.size()});
    const std::size_t word_start = after_last_byte(text, wanted, is_white_space);
    const std::size_t space = word_start != 0 ? word_start - 1 : find_byte(text, wanted, is_white_space);
    if (space > record_limit || (space == text.size() && !window_.at_end())) return false;

    const std::string_view piece = text.substr(0, space == text.size() ? space : after(text, space));
    batch_[size_] = piece;
    window_.consume(piece.size());
    const bool open_line = window_.at_end() && window_.bytes().empty() && !is_line_end(piece.back());
    added(1, count_line_ends(piece) + (open_line ? 1 : 0));
    return true;
  }

  bool read_on(std::string_view unit) {
    flush();
    if (settled().size() > record_limit) throw window_.too_long(unit);
    return window_.fill();
  }

  void added(std::size_t elements, std::uint64_t lines) {
    size_ += elements;
    lines_ += lines;
    if (size_ == batch_rows) flush();
  }

  void flush() {
    meter_.count(std::exchange(lines_, 0), window_);
    if (size_ != 0) visit_(std::span(batch_).first(std::exchange(size_, 0)));
  }

  Window& window_;
  std::uint64_t end_;
  SliceMeter meter_;
  Positions& ends_;
  VisitTexts visit_;
  std::array<std::string_view, batch_rows> batch_;
  std::size_t size_ = 0;
  std::uint64_t lines_ = 0;
};

class LineSource final : public SplitSource<TextSource> {
 public:
  LineSource(std::shared_ptr<TextFiles> inputs, const TextOptions& options)
      : SplitSource(std::move(inputs), {options.partitions, options.split_by_ranks},
                    options.pieces ? "pieces" : "lines"),
        pieces_(options.pieces) {}

  void read(int partition, VisitTexts visit) override {
    const auto ends = std::make_unique_for_overwrite<Positions>();
    for (const Slice& slice : splits_.slices(partition)) {
      std::unique_ptr<Window> window = std::move(paused_);
      if (!window || paused_slice_.file != slice.file || paused_slice_.end != slice.begin)
        window = open(slice);
      LineReader reader(*window, slice, SliceMeter(splits_.inputs().runtime, slice), *ends, visit);
      pieces_ ? reader.read_pieces() : reader.read_lines();
      if (slice.end == Slice::file_end) continue;
      // A window that gave up its search for a line's start cannot be taken up again.
      if (window->offset() <= window->text_offset(slice.end) + record_limit) paused_ = std::move(window);
      paused_slice_ = slice;
    }
  }

 private:
  std::unique_ptr<Window> open(const Slice& slice) {
    auto window = splits_.inputs().open(slice.file);
    const std::uint64_t begin = window->reach(slice.begin);
    if (begin <= window->offset()) return window;
    window->seek(begin - 1);
    const std::uint64_t limit = window->text_offset(slice.end) + record_limit;
    pieces_ ? window->skip_word(limit) : window->skip_line(limit);
    return window;
  }

  bool pieces_;
  std::unique_ptr<Window> paused_;  ///< Where `paused_slice_` ended, and the next partition starts.
  Slice paused_slice_;
};

}  // namespace
}  // namespace fanin::io::text

namespace fanin::io {

std::unique_ptr<TextSource> open_text(detail::Runtime& runtime, const std::vector<std::string>& paths,
                                      const TextOptions& options) {
  check_partitions_fit(runtime, options.partitions);
  std::unique_ptr<TextSource> source;
  runtime.comm.collectively("opening text", [&] {
    auto inputs = std::make_shared<text::TextFiles>(runtime, list_inputs(runtime, paths));
    source = std::make_unique<text::LineSource>(std::move(inputs), options);
  });
  return source;
}

}  // namespace fanin::io
