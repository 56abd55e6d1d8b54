#pragma once

#include <string>

#include "table/groupby/group_storage.hpp"
#include "table/groupby/text_order.hpp"

namespace fanin::table {

/// What `min` and `max` keep beside a text.
struct NoPayload {
  static std::size_t heap_bytes() { return 0; }
  static bool before(const NoPayload& /*other*/) { return false; }
};

/// Each group's least or greatest text, with a payload that breaks ties.
///
/// How a column is ordered is known only at its end. So this keeps the best text by bytes and, while that may
/// matter, the best by meaning of those that lost to it. The best of all by meaning is one of the two.
template <bool Greatest, class Payload>
class ExtremeTexts {
 public:
  struct Entry {
    std::string text;  ///< Empty if there is none.
    [[no_unique_address]] Payload payload;
  };

  const TextOrder* order = nullptr;

  std::size_t bytes() const { return by_bytes_.bytes() + by_meaning_.bytes() + heap_bytes_; }
  void clear() {
    by_bytes_.clear();
    by_meaning_.clear();
    heap_bytes_ = 0;
  }

  /// Returns `offer(group, text, payload)` for one batch. `payload()` is called only if it is needed.
  auto offering(const GroupStorage& storage) {
    Entry* entries = by_bytes_.for_writing(storage);
    Meant* others = order->by_meaning() ? by_meaning_.for_writing(storage) : nullptr;
    return [this, entries, others](std::size_t group, std::string_view text, auto payload) {
      if (text.empty()) return;
      Entry& best = entries[group];
      const int sign = text.compare(best.text);
      const bool wins = best.text.empty() || (Greatest ? sign > 0 : sign < 0) ||
                        (sign == 0 && payload().before(best.payload));
      if (others != nullptr && sign != 0) {
        wins ? offer_meaning(others[group], best.text, [&] { return best.payload; })
             : offer_meaning(others[group], text, payload);
      }
      if (wins) assign(best, text, payload());
    };
  }

  [[gnu::always_inline]] void prefetch(std::size_t group) const { __builtin_prefetch(&by_bytes_[group]); }

  /// All that another state needs to be offered.
  std::array<const Entry*, 2> kept(std::size_t group) const {
    return {&by_bytes_[group], &by_meaning_[group].entry};
  }

  /// Null if the group has no text that counts.
  const Entry* best(std::size_t group) const {
    const Entry& first = by_bytes_[group];
    if (first.text.empty()) return nullptr;
    if (!order->by_meaning()) return &first;
    const Meant& other = by_meaning_[group];
    const auto key = order->meaning(first.text);
    if (key && beats(
                   *key, first.text, [&] { return first.payload; }, other))
      return &first;
    return other.entry.text.empty() ? nullptr : &other.entry;
  }

 private:
  struct Meant {
    detail::Int128 key = 0;
    Entry entry;
  };

  template <class MakePayload>
  static bool beats(detail::Int128 key, std::string_view text, MakePayload make_payload, const Meant& held) {
    if (held.entry.text.empty()) return true;
    if (key != held.key) return Greatest == (key > held.key);
    const Payload payload = make_payload();
    if (payload.before(held.entry.payload)) return true;
    return !held.entry.payload.before(payload) && Greatest == (text > held.entry.text);
  }

  template <class MakePayload>
  void offer_meaning(Meant& held, std::string_view text, MakePayload payload) {
    const auto key = text.empty() ? std::nullopt : order->meaning(text);
    if (!key || !beats(*key, text, payload, held)) return;
    held.key = *key;
    assign(held.entry, text, payload());
  }

  void assign(Entry& entry, std::string_view text, Payload payload) {
    heap_bytes_ -= entry.text.capacity() + entry.payload.heap_bytes();
    entry.text.assign(text);
    entry.payload = std::move(payload);
    heap_bytes_ += entry.text.capacity() + entry.payload.heap_bytes();
  }

  SideArray<Entry> by_bytes_;
  SideArray<Meant> by_meaning_;
  std::size_t heap_bytes_ = 0;
};

}  // namespace fanin::table
