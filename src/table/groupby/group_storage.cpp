#include "table/groupby/group_storage.hpp"

#include <bit>
#include <span>

namespace fanin::table {
namespace {

std::size_t stride_for(std::size_t bytes) {
  // Long rows get room to spare, or each of hundreds of aggregates would move them all.
  if (bytes > 128) return bytes + bytes / 256 * 56;
  // Rows that do not straddle cache lines are worth some padding.
  return 3 * std::bit_ceil(bytes) <= 4 * bytes ? std::bit_ceil(bytes) : bytes;
}

}  // namespace

void GroupStorage::reserve(std::size_t rows) {
  const std::size_t words = (rows * stride_ + detail::padding_bytes) / sizeof(Word);
  make_room(words_, words);
  words_.resize(words);
}

void GroupStorage::initialise(std::size_t first_word, std::size_t first_row) {
  for (const auto& [offset, initial] : std::span(initial_words_).subspan(first_word)) {
    const std::uint64_t word = initial;
    char* at = row(first_row) + offset;
    for (std::size_t left = size_ - first_row, stride = stride_; left > 0; --left, at += stride)
      detail::store(at, word);
  }
}

void GroupStorage::grow_to(std::size_t rows) {
  if (rows > size_) initialise(0, std::exchange(size_, rows));
  for (const auto& field : apart_) {
    field->reserve(size_);
    field->grow_to(size_);
  }
}

void GroupStorage::clear() {
  size_ = 0;
  for (const auto& field : apart_) field->clear();
}

GroupStorage& GroupStorage::new_field_apart(std::size_t bytes) {
  stride_apart_ += bytes;
  GroupStorage& home = *apart_.emplace_back(std::make_unique<GroupStorage>(0));
  home.size_ = size_;
  return home;
}

std::size_t GroupStorage::add_field(std::size_t bytes, const void* initial) {
  const std::size_t offset = std::exchange(used_, used_ + bytes);
  if (used_ > stride_) {
    const std::size_t old_stride = std::exchange(stride_, stride_for(used_));
    reserve(size_);
    // Word by word from the end, since the rows overlap and are too short to pay for a call of `memmove`.
    char* first = row(0);
    for (std::size_t group = offset > 0 ? size_ : 0, stride = stride_; group-- > 1;) {
      for (std::size_t word = offset / sizeof(Word); word-- > 0;) {
        char* at = first + word * sizeof(Word);
        detail::store(at + group * stride, detail::load<std::uint64_t>(at + group * old_stride));
      }
    }
  }
  const std::size_t first_word = initial_words_.size();
  for (std::size_t at = 0; initial != nullptr && at < bytes; at += sizeof(Word))
    initial_words_.emplace_back(offset + at,
                                detail::load<std::uint64_t>(static_cast<const char*>(initial) + at));
  initialise(first_word, 0);
  return offset;
}

}  // namespace fanin::table
