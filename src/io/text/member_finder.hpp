#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "io/input_reader.hpp"

namespace fanin::io::text {

/// Finds members of a compressed file, at which decompression can start: BGZF blocks or zstd frames.
///
/// It searches for their signature, and then follows the stated sizes further than bytes inside a member
/// could imitate them. That is no proof, so whoever decompresses up to such a place checks that a member ends
/// there. Partitions are cut by what it finds, which therefore must never change.
class MemberFinder {
 public:
  /// `input` is no stream, and must outlive the finder.
  MemberFinder(const InputFile& input, Heartbeat heartbeat);

  bool is_compressed() const { return format_ != Format::plain; }
  /// Whether a search is worth while. To tell, it may follow a zstd file's first frame for `reach` bytes.
  bool has_several_members(std::uint64_t reach);
  /// The first member that starts in the range. Of a gzip file it searches only the length of one block.
  std::optional<std::uint64_t> first_in(std::uint64_t begin, std::uint64_t end);
  /// A member that starts shortly before `position`, or else 0.
  std::uint64_t one_before(std::uint64_t position);

 private:
  enum class Format { plain, gzip, zstd };
  /// How far the sizes have led, and whether they made sense.
  struct Walk {
    std::uint64_t position;
    bool valid = true;
  };

  std::string_view bytes_at(std::uint64_t offset, std::size_t size);
  Walk pass_members(std::uint64_t start);
  Walk pass_block(std::uint64_t start);
  Walk pass_frame(std::uint64_t start, std::uint64_t limit);

  std::unique_ptr<InputReader> reader_;
  std::uint64_t size_;
  Format format_ = Format::plain;
  std::string buffer_;
  std::uint64_t buffer_offset_ = 0;
};

}  // namespace fanin::io::text
