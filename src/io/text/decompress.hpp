#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "io/text/stored_bytes.hpp"

namespace fanin::io::text {

/// How many of a file's first bytes tell whether it is compressed.
inline constexpr std::size_t signature_bytes = 4;

bool is_gzip(std::string_view head);
bool is_zstd(std::string_view head);
inline bool is_compressed(std::string_view head) { return is_gzip(head) || is_zstd(head); }

/// Throws if `input` starts with a zstd frame whose window is too large for the memory `budget`.
void check_zstd_window(const InputFile& input, const Heartbeat& heartbeat, std::uint64_t budget);

/// The text inside a gzip or zstd file of any number of members.
class Decompressor {
 public:
  /// After a `jump` the true offsets in the text are unknown, so they count from this one.
  static constexpr std::uint64_t offset_after_jump = std::uint64_t{1} << 60;

  /// `head` has been read from `stored` already, and `is_compressed`. `cuts` are rising offsets in the file,
  /// at each of which a member must start. They must outlive the decompressor.
  static std::unique_ptr<Decompressor> open(std::string_view head, StoredBytes& stored, std::uint64_t budget,
                                            std::span<const std::uint64_t> cuts);
  Decompressor(std::string_view format, std::string_view head, StoredBytes& stored);
  Decompressor(const Decompressor&) = delete;
  Decompressor& operator=(const Decompressor&) = delete;
  virtual ~Decompressor() = default;

  /// Returns fewer than `size` bytes only at the end.
  std::size_t read(char* into, std::size_t size);

  /// Goes on with the member at that offset in the file.
  void jump(std::uint64_t member);
  /// The member of the last jump, or 0.
  std::uint64_t origin() const { return text_at_.begin()->first; }
  /// Goes to an offset in the text, by decompressing from the nearest cut before it.
  void seek(std::uint64_t offset);
  /// The offset in the text at which a cut's member starts, once it has been reached.
  std::optional<std::uint64_t> text_at(std::uint64_t cut) const;
  /// So far.
  double stored_per_text_byte() const;

 protected:
  /// Takes what may stand between members off the front of `input`.
  virtual void skip_padding(std::string_view& /*input*/) {}
  virtual void start_member() = 0;
  /// Takes from the front of `input` and returns how many bytes it wrote. Keeps `inside_member_` true.
  virtual std::size_t step(std::string_view& input, char* into, std::size_t size) = 0;
  /// Throws if the file must not end with the member that has just ended.
  virtual void check_end() const {}
  [[noreturn]] void refuse(std::string_view fault) const;

  const std::string& name() const { return stored_.name(); }

  bool inside_member_ = false;

 private:
  void restart(std::uint64_t member, std::uint64_t offset);
  void pass_member_start();

  std::string_view format_;
  StoredBytes& stored_;
  detail::ByteBuffer buffer_;
  std::string_view unread_;
  std::uint64_t offset_ = 0;
  std::span<const std::uint64_t> cuts_;
  std::size_t next_cut_ = 0;
  std::map<std::uint64_t, std::uint64_t> text_at_{{0, 0}};  ///< Of the origin and the cuts after it.
  std::uint64_t bytes_taken_ = 0;
  std::uint64_t bytes_given_ = 0;
};

}  // namespace fanin::io::text
