#pragma once

#include <cstddef>
#include <deque>
#include <memory>
#include <span>

namespace fanin::detail {

/// A persistent list that is cheap to copy. Concatenation extends the longer list's storage in place if
/// nothing else has. So appending in a loop takes linear time and memory, and all earlier versions stay
/// valid.
template <class T>
class SharedList {
 public:
  SharedList() = default;
  explicit SharedList(std::span<const T> items)
      : storage_(std::make_shared<Storage>(Storage{{items.begin(), items.end()}})),
        size_(std::ssize(items)) {}

  std::ptrdiff_t size() const { return size_; }
  const T& operator[](std::ptrdiff_t index) const {
    return storage_->items[start_ - storage_->start + index];
  }

  friend SharedList operator+(const SharedList& left, const SharedList& right) {
    if (left.size_ == 0 || right.size_ == 0) return left.size_ == 0 ? right : left;
    const bool prepends = left.size_ < right.size_ && right.start_ == right.storage_->start;
    SharedList joined = prepends ? right : left.with_free_end();
    std::deque<T>& items = joined.storage_->items;
    if (prepends) {
      for (std::ptrdiff_t i = left.size_; i-- > 0; joined.start_ = --joined.storage_->start)
        items.push_front(left[i]);
    } else {
      for (std::ptrdiff_t i = 0; i < right.size_; ++i) items.push_back(right[i]);
    }
    joined.size_ = left.size_ + right.size_;
    return joined;
  }

 private:
  struct Storage {
    std::deque<T> items;
    std::ptrdiff_t start = 0;  ///< The position of the first item. It falls as items are put in front.
  };

  /// This list, or a copy of it if another has been extended past its end.
  SharedList with_free_end() const {
    if (start_ + size_ == storage_->start + std::ssize(storage_->items)) return *this;
    SharedList copy = *this;
    const auto first = storage_->items.begin() + (start_ - storage_->start);
    copy.storage_ = std::make_shared<Storage>(Storage{{first, first + size_}, start_});
    return copy;
  }

  std::shared_ptr<Storage> storage_;
  std::ptrdiff_t start_ = 0;
  std::ptrdiff_t size_ = 0;
};

}  // namespace fanin::detail
