#pragma once

#include <memory>
#include <optional>
#include <span>

#include "fanin/detail/codec/codec.hpp"
#include "fanin/detail/comm/placement.hpp"
#include "fanin/detail/comm/runtime.hpp"
#include "fanin/detail/tree/elementwise.hpp"

namespace fanin::detail {

/// An accumulator without its type. Null stands for no value, which only a reduction without a zero has.
using Partial = std::shared_ptr<void>;

/// What the tree needs to know of an accumulator's type and its merging function.
class Merger {
 public:
  virtual ~Merger() = default;

  /// `right` may be moved from.
  virtual void merge(void* left, void* right) = 0;
  virtual Partial copy(const void* value) = 0;
  virtual void save(ByteBuffer& out, const void* value) = 0;
  virtual Partial load(std::string_view bytes) = 0;

  /// Whether `load` only copies bytes, and so cannot throw on one rank alone.
  virtual bool loads_plainly() { return false; }
  /// Whether a value is a few bytes without pointers, so that a rank can hold dozens.
  virtual bool is_tiny() { return false; }

  // For vectors and strings of raw elements, which travel as they lie.

  /// Empty for all other types.
  virtual std::span<char> raw_bytes(const void* /*value*/) { return {}; }
  virtual Partial with_raw_bytes(std::size_t /*size*/) { return {}; }

  // For those that also merge element by element, and so can be cut into segments.

  /// 0 for all other types.
  virtual std::size_t element_bytes() { return 0; }
  virtual void merge_into_left(char* /*left*/, const char* /*right*/, std::size_t /*bytes*/) {}
  virtual void merge_into_right(const char* /*left*/, char* /*right*/, std::size_t /*bytes*/) {}
};

/// Where the zero is merged in, from the left. This is apart from its start in each partition.
enum class ZeroAt { nowhere, root, every_node };

struct TreeDepth {
  /// A user's setting. Without one, the order of merging is that of `fallback`, and fanin picks the route.
  TreeDepth(std::optional<int> setting, int fallback = 2)
      : levels(setting.value_or(fallback)), given(setting.has_value()) {}

  int levels;
  bool given;
};

struct Reduction {
  Merger& merger;
  TreeDepth depth;
  const void* zero;
  ZeroAt zero_at;
  bool ends_operation = false;  ///< Nothing follows that can fail: see `Communicator::conclude`.
  bool recorded = true;         ///< The stage's metrics describe this tree.
};

/// Calls `fold` for each of this rank's partitions, in order, and returns the merge of all partitions on
/// every rank. For use inside `Communicator::collectively`.
Partial reduce_along_tree(Runtime& runtime, const Placement& placement, std::span<const int> own_partitions,
                          const Reduction& reduction, FunctionRef<Partial(int partition)> fold);

/// The part of a `Merger` that depends on the type alone.
template <class C>
class Carrier : public Merger {
 public:
  Partial copy(const void* value) override { return std::make_shared<C>(*static_cast<const C*>(value)); }
  void save(ByteBuffer& out, const void* value) override { encode(out, *static_cast<const C*>(value)); }
  Partial load(std::string_view bytes) override { return std::make_shared<C>(from_bytes<C>(bytes)); }
  bool loads_plainly() override { return RawBytes<C> || travels_raw; }
  bool is_tiny() override { return RawBytes<C> && sizeof(C) <= 64; }

  std::span<char> raw_bytes([[maybe_unused]] const void* value) override {
    if constexpr (travels_raw) {
      const std::span elements(*static_cast<C*>(const_cast<void*>(value)));
      return {reinterpret_cast<char*>(elements.data()), elements.size_bytes()};
    }
    return {};
  }
  Partial with_raw_bytes([[maybe_unused]] std::size_t size) override {
    if constexpr (travels_raw) {
      auto value = std::make_shared<C>();
      value->resize(size / sizeof(typename C::value_type));
      return value;
    }
    return {};
  }

 protected:
  static constexpr bool travels_raw = BulkSequence<C> && !OwnSerialize<C>;
};

template <class C, class Comb>
class TypedMerger final : public Carrier<C> {
 public:
  explicit TypedMerger(Comb& comb) : comb_(comb) {}

  void merge(void* left, void* right) override {
    auto&& comb = own_copy<StatelessMerge<Comb, C, C>>(comb_);  // Which merges share a rank must not matter.
    merge_into(comb, *static_cast<C*>(left), *static_cast<C*>(right));
  }

  std::size_t element_bytes() override {
    if constexpr (segmentable) return sizeof(typename C::value_type);
    return 0;
  }
  void merge_into_left([[maybe_unused]] char* left, [[maybe_unused]] const char* right,
                       [[maybe_unused]] std::size_t bytes) override {
    if constexpr (segmentable) comb_.into_left(elements(left), elements(right), bytes / element_bytes());
  }
  void merge_into_right([[maybe_unused]] const char* left, [[maybe_unused]] char* right,
                        [[maybe_unused]] std::size_t bytes) override {
    if constexpr (segmentable) comb_.into_right(elements(left), elements(right), bytes / element_bytes());
  }

 private:
  static constexpr bool segmentable = Carrier<C>::travels_raw && is_instance<Comb, Elementwise>;

  static auto* elements(const char* bytes) {
    return reinterpret_cast<typename C::value_type*>(const_cast<char*>(bytes));
  }

  Comb& comb_;
};

}  // namespace fanin::detail
