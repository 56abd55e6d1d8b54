#pragma once

#include <string_view>

#include "fanin/detail/base/block_store.hpp"
#include "fanin/error.hpp"

namespace fanin::io::output {

/// A stream of bytes that waits in spillable blocks.
class Spool {
 public:
  explicit Spool(detail::Memory& memory) : store_(memory, 1) {}

  void write(const void* bytes, std::size_t size) {
    constexpr std::size_t record_bytes = 2040;  // Short, so that the records fill their blocks.
    const std::string_view rest(static_cast<const char*>(bytes), size);
    for (std::size_t at = 0; at < size; at += record_bytes) store_.append(0, rest.substr(at, record_bytes));
  }

  /// Reads from the start. Nothing may be written meanwhile.
  class Reader {
   public:
    explicit Reader(Spool& spool) : blocks_(spool.store_, 0) {}

    void read(void* into, std::size_t size) {
      for (std::size_t at = 0; at < size;) {
        if (rest_.empty()) rest_ = blocks_.next();
        if (rest_.empty()) throw Error("a waiting result is shorter than what was written");
        const std::size_t copied = rest_.copy(static_cast<char*>(into) + at, size - at);
        rest_.remove_prefix(copied);
        at += copied;
      }
    }

   private:
    detail::BlockStore::Reader blocks_;
    std::string_view rest_;
  };

 private:
  detail::BlockStore store_;
};

}  // namespace fanin::io::output
