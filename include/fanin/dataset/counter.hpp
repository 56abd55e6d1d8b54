#pragma once

#include <memory>
#include <optional>
#include <string>

#include "fanin/codec/codec.hpp"
#include "fanin/dataset/session.hpp"

namespace fanin {

/// Spark's accumulator: functions add to it on any rank, and after each action all ranks see the total.
/// It is a cheap handle, to be captured by value. `T` needs `+=`, and starts as `T()`.
template <class T>
class Counter {
 public:
  Counter(detail::Session& session, const std::string& name) : state_(std::make_shared<State>()) {
    state_->name = name;
    session.add_counter(state_);
  }

  void add(const T& amount) const {
    if (!state_->pending) state_->pending.emplace();
    *state_->pending += amount;
  }
  const Counter& operator+=(const T& amount) const {
    add(amount);
    return *this;
  }

  /// What all ranks had added when the last action ended. Local.
  const T& value() const { return state_->total; }
  const std::string& name() const { return state_->name; }

 private:
  struct State final : detail::CounterState {
    std::string name;
    T total{};
    std::optional<T> pending;

    detail::ByteBuffer take_pending() override {
      return pending ? detail::to_bytes(*std::exchange(pending, std::nullopt)) : detail::ByteBuffer();
    }
    void merge(std::string_view bytes) override { total += detail::from_bytes<T>(bytes); }
  };

  std::shared_ptr<State> state_;
};

}  // namespace fanin
