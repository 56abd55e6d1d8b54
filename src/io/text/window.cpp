#include "io/text/window.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/text/characters.hpp"
#include "io/text/member_finder.hpp"
#include "io/text/other_formats.hpp"
#include "io/text/scan.hpp"

namespace fanin::io::text {

Window::Window(const InputFile& input, Heartbeat heartbeat, std::size_t read_bytes, std::uint64_t budget,
               std::span<const std::uint64_t> cuts)
    : input_(input), heartbeat_(std::move(heartbeat)), read_bytes_(read_bytes), stored_(input, heartbeat_) {
  std::fill_n(buffer_.extend(slack), slack, '\0');
  append(input.stream ? read_bytes : std::min<std::uint64_t>(read_bytes, input.size + 1));
  if (is_compressed(held())) {
    decompressor_ = Decompressor::open(held(), stored_, budget, cuts);
    stream_opening_.clear();
    hold(0);
    append(read_bytes);
  } else if (held().size() < signature_bytes &&
             (input.path.ends_with(".gz") || input.path.ends_with(".zst"))) {
    throw detail::input_error(name() + ": the gzip or zstd stream is cut off at its start");
  }
  counts_lines_ = input.stream || (decompressor_ && cuts.empty());
  refuse_binary(held(), name());
  if (held().starts_with(byte_order_mark)) consume(byte_order_mark.size());
}

void Window::append(std::size_t size) {
  char* end = buffer_.room(size + slack);
  const std::size_t count = decompressor_ ? decompressor_->read(end, size) : stored_.read(end, size);
  std::fill_n(end + count, slack, '\0');
  buffer_.resize(buffer_.size() + count);
  at_end_ = count < size;
  if (input_.stream) stream_opening_.append(end, std::min(count, opening_bytes - stream_opening_.size()));
}

bool Window::fill() {
  if (at_end_) return false;
  if (counts_lines_) line_at(offset());
  counted_ = 0;
  byte_before_ = byte_before(consumed_);
  const std::string_view kept = bytes();
  std::memmove(buffer_.data() + slack, kept.data(), kept.size());
  hold(kept.size());
  buffer_offset_ += std::exchange(consumed_, 0);
  // A long record is parsed again after each read, so the reads must grow with it.
  append(std::max(read_bytes_, std::min(kept.size(), record_limit / 4)));
  return true;
}

std::string_view Window::peek(std::size_t size) {
  while (bytes().size() < size && !at_end_) fill();
  return bytes().substr(0, size);
}

std::string_view Window::peek_line() {
  std::size_t end = find_byte(bytes(), 0, is_line_end);
  while (end == bytes().size() && end <= record_limit && fill()) end = find_byte(bytes(), end, is_line_end);
  return bytes().substr(0, end);
}

void Window::seek(std::uint64_t offset) {
  if (offset >= buffer_offset_ && offset <= buffer_offset_ + held().size()) {
    consumed_ = offset - buffer_offset_;
    return;
  }
  decompressor_ ? decompressor_->seek(offset) : stored_.seek(offset);
  start_anew(offset);
}

void Window::start_anew(std::uint64_t offset) {
  hold(0);
  buffer_offset_ = offset;
  consumed_ = 0;
  counted_ = 0;
  at_end_ = false;
}

Window::Mark Window::mark() const {
  return {offset(), counts_lines_ ? line_at(offset()) : 0, byte_before(consumed_)};
}

void Window::go_to(const Mark& mark) {
  seek(mark.offset);
  if (consumed_ == 0) byte_before_ = mark.byte_before;
  counted_ = consumed_;
  line_ = mark.line;
}

std::uint64_t Window::reach(std::uint64_t cut) {
  if (text_offset(cut) == Slice::file_end) jump(cut);
  return text_offset(cut);
}

std::uint64_t Window::place_before(std::uint64_t cut, std::uint64_t distance) const {
  if (!decompressor_) return cut - std::min(cut, distance);
  constexpr double margin = 1.05;
  const double stored = margin * static_cast<double>(distance) * decompressor_->stored_per_text_byte();
  if (stored >= static_cast<double>(cut)) return 0;
  return MemberFinder(input_, heartbeat_).one_before(cut - static_cast<std::uint64_t>(stored));
}

void Window::jump(std::uint64_t place) {
  if (!decompressor_) return seek(place);
  decompressor_->jump(place);
  start_anew(*decompressor_->text_at(place));
}

/// Reads on in a window from the text's start, whose only cut is this one's origin, until it holds `offset`
/// or `limit`. Returns `offset` as that window counts it.
std::uint64_t Window::bring(Window& again, std::uint64_t offset, std::uint64_t limit) const {
  const auto target = [&] {
    if (origin() == 0) return offset;
    return again.text_offset(origin()) + (offset - text_offset(origin()));
  };
  while (again.offset() + again.bytes().size() < std::min(target(), limit) && !again.at_end()) {
    again.consume(again.bytes().size());
    again.fill();
  }
  return target();
}

std::uint64_t Window::offset_from_start(std::uint64_t limit) const {
  const std::uint64_t cut = origin();
  if (cut == 0) return offset();
  Window again(input_, heartbeat_, default_read_bytes, UINT64_MAX, {&cut, 1});
  return bring(again, offset(), limit + 1);
}

std::string Window::opening() const {
  if (input_.stream) return stream_opening_;
  Window again(input_, heartbeat_);
  again.seek(0);
  return std::string(again.peek(opening_bytes));
}

void Window::skip_past(bool words, std::uint64_t limit) {
  do {
    const std::string_view text = bytes();
    const std::size_t end = words ? find_byte(text, 0, is_white_space) : find_byte(text, 0, is_line_end);
    consume(end);
    if (end < text.size()) return consume(peek(2) == "\r\n" ? 2 : 1);
  } while (offset() <= limit && fill());
}

std::uint64_t Window::line_at(std::uint64_t offset) const {
  if (counts_lines_) {
    const std::size_t at = offset - buffer_offset_;
    const std::size_t from = std::min(at, counted_);
    const std::uint64_t lines =
        count_line_ends(held().substr(from, std::max(at, counted_) - from), byte_before(from));
    line_ = at < std::exchange(counted_, at) ? line_ - lines : line_ + lines;
    return line_;
  }
  const std::uint64_t cut = origin();
  Window again(input_, heartbeat_, default_read_bytes, UINT64_MAX, {&cut, 1});
  again.count_lines();
  return again.line_at(bring(again, offset, UINT64_MAX));
}

std::optional<std::uint64_t> Window::nearby_line(std::uint64_t offset) const {
  if (!counts_lines_ && std::max(origin() == 0 ? offset : 0, stored_offset()) > line_count_limit) return {};
  return line_at(offset);
}

std::string Window::place(std::uint64_t offset, std::optional<std::uint64_t> line) const {
  if (!line) line = nearby_line(offset);
  if (line) return fmt::format("{}, line {}", name(), *line);
  if (origin() == 0) return fmt::format("{}, byte {}", name(), offset + 1);
  return fmt::format("{}, byte {} of the text from the member at byte {} on", name(),
                     offset - *decompressor_->text_at(origin()) + 1, origin() + 1);
}

Error Window::too_long(std::string_view what, std::string_view advice) const {
  return detail::input_error(
      fmt::format("{}: the {} that starts with {} is longer than the limit of {} MiB{}", place(offset()),
                  what, detail::in_quotes(bytes().substr(0, 40)), record_limit >> 20, advice));
}

}  // namespace fanin::io::text
