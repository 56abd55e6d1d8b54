#include "io/text/decompress.hpp"

#include <fmt/format.h>
#include <isa-l/igzip_lib.h>
#include <zstd.h>

#include <algorithm>
#include <optional>

#include "io/allowances.hpp"
#include "io/bgzf.hpp"

namespace fanin::io::text {
namespace {

constexpr std::size_t zstd_header_bytes = 18;  ///< At most.

/// Checks the frame that starts with `head`. Returns false if more of its header is needed.
bool check_zstd_frame(std::string_view head, const std::string& name, std::uint64_t budget) {
  std::uint64_t bytes = ZSTD_getFrameContentSize(head.data(), head.size());
  if (bytes == ZSTD_CONTENTSIZE_ERROR) return head.size() >= zstd_header_bytes;
  // The library has no stable call for the window's size. RFC 8878, section 3.1.1.1, has the fields.
  constexpr unsigned single_segment = 0x20;
  if (bytes != 0 && (static_cast<unsigned char>(head[4]) & single_segment) == 0) {
    const auto descriptor = static_cast<unsigned char>(head[5]);
    bytes = std::min(bytes, (std::uint64_t{8} + (descriptor & 7U)) << (7 + (descriptor >> 3)));
  }
  detail::require_budget(
      budget, text_allowance.budget_for(std::min<std::uint64_t>(bytes, std::uint64_t{1} << 50)),
      fmt::format("{} was compressed with a window of {} MiB (as by zstd's long mode), so it", name,
                  bytes >> 20));
  return true;
}

class GzipReader final : public Decompressor {
 public:
  GzipReader(std::string_view head, StoredBytes& stored) : Decompressor("gzip", head, stored) {}

 private:
  /// Tapes and some archivers pad a file with zeros.
  void skip_padding(std::string_view& input) override {
    input.remove_prefix(std::min(input.find_first_not_of('\0'), input.size()));
  }

  /// Any block is a whole member, so only the marker shows that its writer has finished.
  void check_end() const override {
    if (bgzf::block_bytes(head_) == 0 || stream_.total_out == 0) return;
    refuse(
        "is cut off: it lacks the empty block with which bgzip ends a file (if it is whole, pipe it through "
        "zcat)");
  }

  void start_member() override {
    head_.clear();
    isal_inflate_init(&stream_);
    // ISA-L 2.30 forgets the flags of a header that comes in two pieces, unless the caller keeps the header.
    stream_.crc_flag = ISAL_GZIP_NO_HDR_VER;
    isal_gzip_header_init(&header_.emplace());
  }

  std::size_t step(std::string_view& input, char* into, std::size_t size) override {
    if (header_) head_ += input.substr(0, bgzf::header_bytes - head_.size());
    stream_.next_in = reinterpret_cast<std::uint8_t*>(const_cast<char*>(input.data()));
    stream_.avail_in = static_cast<std::uint32_t>(input.size());
    stream_.next_out = reinterpret_cast<std::uint8_t*>(into);
    stream_.avail_out = static_cast<std::uint32_t>(std::min<std::size_t>(size, INT32_MAX));
    const int status = header_ ? isal_read_gzip_header(&stream_, &*header_) : isal_inflate(&stream_);
    if (status < 0) {
      refuse(status == ISAL_INCORRECT_CHECKSUM ? "is damaged (its checksum is wrong)"
             : header_                         ? "is damaged (a member has no gzip header)"
                                               : "is damaged (it holds an invalid code)");
    }
    if (status == ISAL_DECOMP_OK) header_.reset();
    inside_member_ = stream_.block_state != ISAL_BLOCK_FINISH;
    input.remove_prefix(input.size() - stream_.avail_in);
    return reinterpret_cast<char*>(stream_.next_out) - into;
  }

  inflate_state stream_{};
  std::string head_;                        ///< Of the member.
  std::optional<isal_gzip_header> header_;  ///< While it is being read.
};

class ZstdReader final : public Decompressor {
 public:
  ZstdReader(std::string_view head, StoredBytes& stored, std::uint64_t budget)
      : Decompressor("zstd", head, stored), budget_(budget) {
    if (!stream_) throw std::bad_alloc();
    // The budget is the only limit.
    ZSTD_DCtx_setParameter(stream_.get(), ZSTD_d_windowLogMax,
                           ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound);
  }

 private:
  void start_member() override {
    ZSTD_DCtx_reset(stream_.get(), ZSTD_reset_session_only);
    header_.emplace();
  }

  std::size_t step(std::string_view& input, char* into, std::size_t size) override {
    if (header_ && check_zstd_frame(header_->append(input.substr(0, zstd_header_bytes)), name(), budget_))
      header_.reset();
    ZSTD_inBuffer from{input.data(), input.size(), 0};
    ZSTD_outBuffer to{into, size, 0};
    const std::size_t status = ZSTD_decompressStream(stream_.get(), &to, &from);
    if (ZSTD_isError(status) != 0) refuse(fmt::format("cannot be read ({})", ZSTD_getErrorName(status)));
    inside_member_ = status != 0;
    input.remove_prefix(from.pos);
    return to.pos;
  }

  std::uint64_t budget_;
  std::optional<std::string> header_;  ///< Of the current frame, until it has been checked.
  std::unique_ptr<ZSTD_DStream, std::size_t (*)(ZSTD_DStream*)> stream_{ZSTD_createDStream(),
                                                                        ZSTD_freeDStream};
};

}  // namespace

bool is_gzip(std::string_view head) { return head.starts_with("\x1F\x8B"); }

bool is_zstd(std::string_view head) {
  if (head.size() < signature_bytes) return false;
  const auto signature = detail::load<std::uint32_t>(head.data());
  return signature == ZSTD_MAGICNUMBER ||
         (signature & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START;
}

void check_zstd_window(const InputFile& input, const Heartbeat& heartbeat, std::uint64_t budget) {
  StoredBytes stored(input, heartbeat);
  std::string head(zstd_header_bytes, '\0');
  head.resize(stored.read(head.data(), head.size()));
  check_zstd_frame(head, stored.name(), budget);
}

std::unique_ptr<Decompressor> Decompressor::open(std::string_view head, StoredBytes& stored,
                                                 std::uint64_t budget, std::span<const std::uint64_t> cuts) {
  std::unique_ptr<Decompressor> opened;
  if (is_gzip(head)) {
    opened = std::make_unique<GzipReader>(head, stored);
  } else {
    opened = std::make_unique<ZstdReader>(head, stored, budget);
  }
  opened->cuts_ = cuts;
  return opened;
}

Decompressor::Decompressor(std::string_view format, std::string_view head, StoredBytes& stored)
    : format_(format), stored_(stored), buffer_(head), unread_(buffer_.view()) {}

std::size_t Decompressor::read(char* into, std::size_t size) {
  constexpr std::size_t input_bytes = 64 << 10;
  std::size_t count = 0;
  while (count < size) {
    if (unread_.empty()) {
      buffer_.resize(input_bytes);
      unread_ = {buffer_.data(), stored_.read(buffer_.data(), input_bytes)};
    }
    const bool starved = unread_.empty();
    if (!inside_member_) {
      skip_padding(unread_);
      if (unread_.empty() && !starved) continue;
      pass_member_start();
      if (starved) return check_end(), count;
      start_member();
    }
    const std::size_t offered = unread_.size();
    const std::size_t written = step(unread_, into + count, size - count);
    if (starved && written == 0 && inside_member_) refuse("is cut off (was the file copied in full?)");
    count += written;
    offset_ += written;
    bytes_given_ += written;
    bytes_taken_ += offered - unread_.size();
  }
  return count;
}

void Decompressor::pass_member_start() {
  const std::uint64_t member = stored_.position() - unread_.size();
  if (next_cut_ == cuts_.size() || member < cuts_[next_cut_]) return;
  if (member > cuts_[next_cut_])
    refuse("cannot be split, because a member holds what looks like further members (read it from a pipe)");
  text_at_.emplace(cuts_[next_cut_++], offset_);
}

void Decompressor::restart(std::uint64_t member, std::uint64_t offset) {
  stored_.seek(member);
  unread_ = {};
  inside_member_ = false;
  offset_ = offset;
  next_cut_ = std::ranges::lower_bound(cuts_, member) - cuts_.begin();
}

void Decompressor::jump(std::uint64_t member) {
  const std::uint64_t offset = member == 0 ? 0 : offset_after_jump;
  text_at_ = {{member, offset}};
  restart(member, offset);
}

void Decompressor::seek(std::uint64_t offset) {
  if (offset < text_at_.begin()->second) jump(0);
  const auto nearest =
      std::find_if(text_at_.rbegin(), text_at_.rend(), [&](const auto& cut) { return cut.second <= offset; });
  if (offset < offset_ || nearest->second > offset_) restart(nearest->first, nearest->second);
  constexpr std::uint64_t piece_bytes = 256 << 10;
  std::string passed(std::min(offset - offset_, piece_bytes), '\0');
  while (offset_ < offset) {
    if (read(passed.data(), std::min(offset - offset_, piece_bytes)) == 0) break;
  }
}

std::optional<std::uint64_t> Decompressor::text_at(std::uint64_t cut) const {
  const auto found = text_at_.find(cut);
  return found != text_at_.end() ? std::optional(found->second) : std::nullopt;
}

double Decompressor::stored_per_text_byte() const {
  return static_cast<double>(bytes_taken_) / static_cast<double>(bytes_given_ + 1);
}

void Decompressor::refuse(std::string_view fault) const {
  throw detail::input_error(fmt::format("{}: the {} stream {}", stored_.name(), format_, fault));
}

}  // namespace fanin::io::text
