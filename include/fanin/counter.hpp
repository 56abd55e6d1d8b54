#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <typeinfo>

#include "fanin/detail/codec/codec.hpp"
#include "fanin/detail/dataset/session.hpp"

namespace fanin {

/// Spark's accumulator: functions add to it on any rank, and after each action all ranks see the total.
/// It is a cheap handle, to be captured by value. `T` needs `+=`, and starts as `T()`.
template <class T>
class Counter {
 public:
  Counter(detail::Session& session, const std::string& name) : state_(std::make_shared<State>()) {
    state_->name = name;
    state_->type = typeid(T).name();
    session.counters.add_counter(state_);
  }

  void add(const T& amount) const { state_->add(State::fresh, amount); }
  const Counter& operator+=(const T& amount) const {
    add(amount);
    return *this;
  }

  /// The total over all ranks, as of the end of the last action. Local.
  const T& value() const { return state_->total; }
  const std::string& name() const { return state_->name; }

 private:
  struct State final : detail::CounterState {
    T total{};
    std::array<std::optional<T>, tallies_end> tallies;

    void add(Tally tally, const T& amount) {
      std::optional<T>& sum = tallies[tally];
      if (!sum) sum.emplace();
      *sum += amount;
    }
    detail::ByteBuffer take(Tally tally) override {
      const std::optional<T> sum = std::exchange(tallies[tally], std::nullopt);
      return sum ? detail::to_bytes(*sum) : detail::ByteBuffer();
    }
    void add_encoded(Tally tally, std::string_view bytes) override {
      const T amount = detail::from_bytes<T>(bytes);
      add(tally, amount);
      if (tally == shared) total += amount;
    }
  };

  std::shared_ptr<State> state_;
};

}  // namespace fanin
