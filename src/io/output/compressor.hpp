#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "fanin/detail/base/bytes.hpp"
#include "fanin/detail/base/function_ref.hpp"
#include "io/output/format.hpp"

namespace fanin::io::output {

/// Turns text into members that stand alone: BGZF blocks or zstd frames. Those of all ranks can be joined in
/// one file, which readers can split again.
class Compressor {
 public:
  using Put = detail::FunctionRef<void(std::string_view)>;

  /// Null for `Compression::none`.
  static std::unique_ptr<Compressor> open(Compression compression);
  Compressor(const Compressor&) = delete;
  Compressor& operator=(const Compressor&) = delete;
  virtual ~Compressor() = default;

  /// Hands each member that is full to `put`.
  void write(std::string_view text, Put put);
  /// Ends the member that is open, if there is one.
  void flush(Put put);
  /// The members of `text` alone. No member may be open.
  std::string whole(std::string_view text);
  /// The empty member that ends the file. Without any member, a file would be cut off.
  virtual std::string_view trailer() const = 0;

 protected:
  explicit Compressor(std::size_t member_text_bytes) : member_text_bytes_(member_text_bytes) {}
  /// Appends one member.
  virtual void compress(std::string_view text, detail::ByteBuffer& member) = 0;

 private:
  std::size_t member_text_bytes_;
  std::string text_;
  detail::ByteBuffer member_;
};

}  // namespace fanin::io::output
