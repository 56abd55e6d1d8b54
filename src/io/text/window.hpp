#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "io/split_plan.hpp"
#include "io/text/decompress.hpp"
#include "io/text/stored_bytes.hpp"

namespace fanin::io::text {

/// The longest record, line or word.
inline constexpr std::size_t record_limit = 16 << 20;

/// A moving view of a file's text: decompressed, and after any byte-order mark. Offsets count the text's
/// bytes.
///
/// A *place* is an offset in the stored file at which reading can start: any byte of a plain file, or a
/// member of a compressed one. A *cut* is a place at which a slice starts or ends.
class Window {
 public:
  /// Small enough to stay in the second-level cache between the kernel's copy and the parsing.
  static constexpr std::size_t default_read_bytes = 256 << 10;
  /// So many bytes before and after `bytes()` can be read.
  static constexpr std::size_t slack = 128;

  /// The size of `opening()`.
  static constexpr std::size_t opening_bytes = 4 << 20;

  /// All other ranks wait while one counts lines for a message. That must take seconds, not hours.
  static constexpr std::uint64_t line_count_limit = std::uint64_t{16} << 30;

  /// A place to go to, with its line.
  struct Mark {
    std::uint64_t offset = 0;
    std::uint64_t line = 0;
    char byte_before = 0;  ///< It tells whether an LF ends a line of its own.
  };

  /// Refuses what is not text, or takes more to decompress than the memory `budget` allows. `cuts` are
  /// those inside a compressed file. They and `input` must outlive the window.
  Window(const InputFile& input, Heartbeat heartbeat, std::size_t read_bytes = default_read_bytes,
         std::uint64_t budget = UINT64_MAX, std::span<const std::uint64_t> cuts = {});
  Window(const Window&) = delete;
  Window& operator=(const Window&) = delete;

  /// What has been read but not consumed. The view lasts until `fill`, `peek` or `seek`.
  std::string_view bytes() const { return {held().data() + consumed_, held().size() - consumed_}; }
  /// Whether `bytes()` reach the text's end.
  bool at_end() const { return at_end_; }
  std::uint64_t offset() const { return buffer_offset_ + consumed_; }
  std::uint64_t offset_of(const char* byte) const { return buffer_offset_ + (byte - held().data()); }
  /// How much of the file, as it is stored, has been consumed.
  std::uint64_t stored_offset() const { return decompressor_ ? stored_.position() : offset(); }

  void consume(std::size_t bytes) { consumed_ += bytes; }
  /// Reads on. Returns false if the end had been reached before.
  bool fill();
  /// Reads on until `bytes()` has `size` bytes or the text ends, and returns no more than that.
  std::string_view peek(std::size_t size);
  /// Reads on until `bytes()` has a whole line, or more than `record_limit` of one. Returns it without its
  /// end.
  std::string_view peek_line();
  /// Not for a stream, unless `offset` is within `bytes()`. In a compressed file it may be slow.
  void seek(std::uint64_t offset);
  /// Like `offset` and `seek`, and they keep the count of lines right.
  Mark mark() const;
  void go_to(const Mark& mark);

  /// The offset at which a cut parts the text: `Slice::file_end` as long as it lies beyond all that has been
  /// decompressed. That is one byte into the cut's member, so that the byte before it needs no other member.
  std::uint64_t text_offset(std::uint64_t cut) const {
    if (!decompressor_ || cut == 0) return cut;
    const std::optional<std::uint64_t> member = decompressor_->text_at(cut);
    return member ? *member + 1 : Slice::file_end;
  }
  /// The same, but it jumps to a cut that is not known yet.
  std::uint64_t reach(std::uint64_t cut);
  /// A place about `distance` bytes of text before a cut, or 0.
  std::uint64_t place_before(std::uint64_t cut, std::uint64_t distance) const;
  /// In a compressed file, offsets then no longer count from the text's start, until it seeks one that does.
  void jump(std::uint64_t place);
  /// `offset()` counted from the text's start, or if that is above `limit`, any number that is.
  std::uint64_t offset_from_start(std::uint64_t limit) const;

  /// The start of the whole text, wherever the window stands. It may be read again.
  std::string opening() const;
  /// Another window onto the same file, which is no stream, at its start.
  std::unique_ptr<Window> reopened() const { return std::make_unique<Window>(input_, heartbeat_); }

  /// Consumes up to and including the next byte that ends a line (or a word), and the LF of a CRLF. It may
  /// give up once the offset has passed `limit`.
  void skip_line(std::uint64_t limit = UINT64_MAX) { skip_past(false, limit); }
  void skip_word(std::uint64_t limit) { skip_past(true, limit); }

  const InputFile& input() const { return input_; }
  const std::string& name() const { return stored_.name(); }
  bool compressed() const { return decompressor_ != nullptr; }
  /// Makes `line_at` quick, at a small cost to reading. For a window that has not moved on yet.
  void count_lines() { counts_lines_ = true; }
  /// From 1, for an offset that was in `bytes()` since the last read. It may read the file from its start.
  std::uint64_t line_at(std::uint64_t offset) const;
  /// The same, but nothing if that would read more than `line_count_limit` bytes.
  std::optional<std::uint64_t> nearby_line(std::uint64_t offset) const;
  /// Such as `sales.csv, line 7`, or far into a file, `sales.csv, byte 20000000001`. Pass `line` if it is
  /// known.
  std::string place(std::uint64_t offset, std::optional<std::uint64_t> line = {}) const;
  /// The error for a `what` that starts at `offset()` and passes the limit.
  Error too_long(std::string_view what, std::string_view advice = {}) const;

 private:
  std::uint64_t origin() const { return decompressor_ ? decompressor_->origin() : 0; }
  void start_anew(std::uint64_t offset);
  std::uint64_t bring(Window& again, std::uint64_t offset, std::uint64_t limit) const;
  std::string_view held() const { return {buffer_.data() + slack, buffer_.size() - slack}; }
  void hold(std::size_t size) { buffer_.resize(slack + size); }
  void append(std::size_t size);
  char byte_before(std::size_t at) const { return at == 0 ? byte_before_ : held()[at - 1]; }
  void skip_past(bool words, std::uint64_t limit);

  const InputFile& input_;
  Heartbeat heartbeat_;
  std::size_t read_bytes_;
  StoredBytes stored_;
  std::unique_ptr<Decompressor> decompressor_;
  detail::ByteBuffer buffer_;
  std::uint64_t buffer_offset_ = 0;
  std::size_t consumed_ = 0;
  bool at_end_ = false;

  // Text that cannot be read again has its lines counted as it leaves the buffer.
  bool counts_lines_ = false;
  mutable std::size_t counted_ = 0;  ///< The position in the buffer that `line_` belongs to.
  mutable std::uint64_t line_ = 1;
  char byte_before_ = 0;  ///< The one before the buffer.
  std::string stream_opening_;
};

}  // namespace fanin::io::text
