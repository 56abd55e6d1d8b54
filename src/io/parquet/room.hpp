#pragma once

#include <algorithm>
#include <cstdint>
#include <string>

#include "base/allowance.hpp"
#include "fanin/detail/base/bytes.hpp"

namespace fanin::io::parquet {

/// Accounts for allocations whose size comes from the file, and rejects the job before they exceed the limit.
class Room {
 public:
  /// `subject` starts the message, as in "a.parquet: reading its footer".
  Room(std::uint64_t budget, std::string subject) : subject(std::move(subject)), budget_(budget) {}

  void take(std::uint64_t bytes) {
    used_ += bytes;
    if (used_ > size()) [[unlikely]] {
      // More is likely to follow.
      throw detail::budget_too_small(allowance.budget_for(std::max(2 * used_, likely_bytes)), subject);
    }
  }
  std::uint64_t used() const { return used_; }
  std::uint64_t size() const { return allowance.beyond_budget + budget_ / allowance.budget_parts; }

  /// Resizes a buffer that only ever grows here.
  char* resize(detail::ByteBuffer& buffer, std::size_t bytes) {
    const std::size_t covered = std::max(bytes, buffer.capacity());
    take(covered - buffer.capacity());
    buffer.resize(bytes);
    used_ += buffer.capacity() - covered;
    return buffer.data();
  }

  /// The same for an array.
  template <class T>
  T* resize_for(detail::ByteBuffer& buffer, std::size_t count) {
    return reinterpret_cast<T*>(resize(buffer, count * sizeof(T)));
  }

  std::string subject;
  std::uint64_t likely_bytes =
      0;  ///< A guess of all that will be taken, for the budget that a refusal names.

 private:
  static constexpr detail::Allowance allowance{24 << 20, 6};

  std::uint64_t budget_;
  std::uint64_t used_ = 0;
};

}  // namespace fanin::io::parquet
