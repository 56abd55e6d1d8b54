#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "fanin/detail/base/bytes.hpp"
#include "fanin/detail/base/memory.hpp"
#include "fanin/detail/codec/codec.hpp"
#include "table/groupby/group_runs.hpp"

namespace fanin::table {

/// A row of bytes for each group: its key, then the fields that aggregates have asked for. Side by side, they
/// cost one cache miss together. Sizes are multiples of 8 bytes, and the last row is padded.
///
/// For vector updates of consecutive groups, each field can have an array of its own instead.
class GroupStorage {
 public:
  explicit GroupStorage(std::size_t key_bytes) : stride_(key_bytes), used_(key_bytes) {}

  std::size_t size() const { return size_; }
  std::size_t stride() const { return stride_; }
  std::size_t bytes() const { return size_ * (stride_ + stride_apart_); }
  char* row(std::size_t group) { return reinterpret_cast<char*>(words_.data()) + group * stride_; }
  const char* row(std::size_t group) const {
    return reinterpret_cast<const char*>(words_.data()) + group * stride_;
  }

  /// The fields stay.
  void clear();
  /// Lets the caller write the keys of rows that are not counted yet.
  void reserve(std::size_t rows);
  /// Counts those, and gives their fields the initial values.
  void grow_to(std::size_t rows);
  /// Returns its offset. All rows may move. Without `initial` the caller fills it in.
  std::size_t add_field(std::size_t bytes, const void* initial = nullptr);

  /// Before the first field is added: each gets its own array.
  void keep_fields_apart() { keeps_apart_ = true; }
  bool keeps_fields_apart() const { return keeps_apart_; }
  /// A storage for one new field alone, which grows with this one.
  GroupStorage& new_field_apart(std::size_t bytes);

 private:
  struct alignas(8) Word {
    Word() {}  // NOLINT(modernize-use-equals-default): new rows are not to be zeroed
    std::array<std::byte, 8> bytes;
  };
  /// Writes the initial words from `first_word` on.
  void initialise(std::size_t first_word, std::size_t first_row);

  std::size_t size_ = 0;
  std::size_t stride_;
  std::size_t used_;
  detail::LargeVector<Word> words_;
  std::vector<std::pair<std::size_t, std::uint64_t>> initial_words_;  ///< With their offsets.
  bool keeps_apart_ = false;
  std::vector<std::unique_ptr<GroupStorage>> apart_;
  std::size_t stride_apart_ = 0;
};

/// A value in each group's row, which takes no room until it is written to. Most queries never meet a missing
/// value, or a float among integers.
template <class T>
class GroupField {
 public:
  static_assert(std::is_trivially_copyable_v<T> && alignof(T) == 8);

  /// Valid until the rows move.
  struct Items {
    char* first;
    std::size_t stride;
    T& operator[](std::size_t group) const { return *reinterpret_cast<T*>(first + group * stride); }
  };

  explicit GroupField(T initial = T()) : initial_(initial) {}

  const T& operator[](std::size_t group) const {
    if (rows_ == nullptr || group >= rows_->size()) return initial_;
    return *reinterpret_cast<const T*>(rows_->row(group) + offset_);
  }
  /// A function that gives `(*this)[first + i]` for any i below `count`, and is faster in a loop. Either all
  /// of these groups exist, or none. It is valid until the rows move.
  auto reader(std::size_t first, std::size_t count) const {
    const bool stored = rows_ != nullptr && first + count <= rows_->size();
    const char* at = stored ? rows_->row(first) + offset_ : reinterpret_cast<const char*>(&initial_);
    return [at, stride = stored ? rows_->stride() : 0](std::size_t i) {
      return detail::load<T>(at + i * stride);
    };
  }
  /// `rows` must always be the same.
  Items for_writing(GroupStorage& rows, bool apart = false) {
    if (rows_ == nullptr) {
      rows_ = apart || rows.keeps_fields_apart() ? &rows.new_field_apart(sizeof(T)) : &rows;
      offset_ = rows_->add_field(sizeof(T), &initial_);
    }
    return {rows_->row(0) + offset_, rows_->stride()};
  }
  /// The same as an array of its own. The field must not have been added to the rows.
  T* array(GroupStorage& rows) { return &for_writing(rows, true)[0]; }
  /// Whether it has been written to.
  bool exists() const { return rows_ != nullptr; }

  /// The value that all of some groups have, if there is one.
  std::optional<T> common_value(std::span<const Group> groups) const {
    if (!exists()) return initial_;
    const Items items{rows_->row(0) + offset_, rows_->stride()};
    const T first = items[groups.front()];
    return std::ranges::all_of(groups, [&](Group group) { return items[group] == first; })
               ? std::optional(first)
               : std::nullopt;
  }
  /// Writes some groups' values, for `import`.
  void export_to(std::span<const Group> groups, detail::ByteBuffer& out) const {
    if (!exists()) return void(*out.extend(1) = 0);
    export_values(groups, out, [items = Items{rows_->row(0) + offset_, rows_->stride()}](Group group) {
      return items[group];
    });
  }
  /// The same for the values that `value(group)` gives.
  template <class Value>
  static void export_values(std::span<const Group> groups, detail::ByteBuffer& out, Value value) {
    char* at = out.extend(1 + groups.size() * sizeof(T));
    *at++ = 1;
    for (const Group group : groups) detail::store<T>(std::exchange(at, at + sizeof(T)), value(group));
  }
  /// Calls `merge(own value, exported value, group)` for each group.
  template <class Merge>
  void import(std::span<const Group> groups, GroupStorage& rows, detail::ByteReader& in, Merge merge) {
    if (*in.take(1) == 0) return;
    const Items items = for_writing(rows);
    const char* at = in.take(groups.size() * sizeof(T));
    for (const Group group : groups)
      merge(items[group], detail::load<T>(std::exchange(at, at + sizeof(T))), group);
  }

 private:
  T initial_;
  GroupStorage* rows_ = nullptr;
  std::size_t offset_ = 0;
};

/// The same in an array of its own, for values that are large, rare or not plain bytes.
template <class T>
class SideArray {
 public:
  const T& operator[](std::size_t index) const { return index < items_.size() ? items_[index] : initial_; }
  T* for_writing(const GroupStorage& rows, std::size_t per_group = 1) {
    if (const std::size_t size = rows.size() * per_group; items_.size() < size) {
      make_room(items_, size);
      items_.resize(size);
    }
    return items_.data();
  }
  std::size_t bytes() const { return items_.size() * sizeof(T); }
  void clear() { items_.clear(); }

 private:
  T initial_{};
  detail::LargeVector<T> items_;
};

/// A large value that few groups have.
template <class T>
class RareValues {
 public:
  /// Null if the group has none.
  const T* find(std::size_t group) const { return items_[group].get(); }
  /// Makes it if need be.
  [[gnu::noinline]] T& get(std::size_t group, const GroupStorage& rows) {
    std::shared_ptr<T>& item = items_.for_writing(rows)[group];
    count_ += !item;
    return item ? *item : *(item = std::make_shared<T>());
  }
  bool empty() const { return count_ == 0; }
  std::size_t bytes() const { return items_.bytes() + count_ * sizeof(T); }
  void clear() {
    items_.clear();
    count_ = 0;
  }

 private:
  SideArray<std::shared_ptr<T>> items_;
  std::size_t count_ = 0;
};

}  // namespace fanin::table
