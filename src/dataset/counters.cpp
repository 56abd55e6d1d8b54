#include "fanin/detail/dataset/counters.hpp"

#include <fmt/format.h>

#include "fanin/detail/codec/codec.hpp"

namespace fanin::detail {

void Counters::add_counter(std::weak_ptr<CounterState> counter) {
  counters_.emplace(made_++, std::move(counter));
}

// A key is the name and the type, and for several with the same ones, their place among those.
void Counters::each(FunctionRef<void(const std::string&, CounterState&)> visit) const {
  std::map<std::string, int> namesakes;
  for (const auto& [number, weak] : counters_) {
    const auto counter = weak.lock();
    if (!counter) continue;
    const std::string key = fmt::format("{} {}", counter->name, counter->type);
    visit(fmt::format("{} {}", key, namesakes[key]++), *counter);
  }
}

void Counters::share(Communicator& comm) {
  if (made_ == 0) return;
  using Additions = std::vector<std::pair<int, std::string>>;
  std::erase_if(counters_, [](const auto& entry) { return entry.second.expired(); });
  Additions own;
  for (const auto& [number, counter] : counters_) {
    for (const auto tally : {CounterState::kept, CounterState::fresh}) {
      if (const ByteBuffer amount = counter.lock()->take(tally); !amount.empty())
        own.emplace_back(number, amount.view());
    }
  }
  if (!comm.any(!own.empty())) return;
  for (const ByteBuffer& bytes : comm.all_gather(to_bytes(own).view())) {
    for (const auto& [number, amount] : from_bytes<Additions>(bytes.view())) {
      if (counters_.contains(number))
        counters_[number].lock()->add_encoded(CounterState::shared, ByteBuffer(amount).view());
    }
  }
}

void Counters::forget() {
  each([](const std::string& /*key*/, CounterState& counter) {
    counter.take(CounterState::fresh);
    counter.take(CounterState::kept);
  });
}

Counters::Amounts Counters::keep_additions() {
  Amounts amounts;
  each([&](const std::string& key, CounterState& counter) {
    const ByteBuffer amount = counter.take(CounterState::fresh);
    if (amount.empty()) return;
    counter.add_encoded(CounterState::kept, amount.view());
    amounts.emplace_back(key, amount.view());
  });
  return amounts;
}

void Counters::drop_additions() {
  each([](const std::string& /*key*/, CounterState& counter) { counter.take(CounterState::fresh); });
}

Counters::Amounts Counters::take_shared() {
  Amounts amounts;
  each([&](const std::string& key, CounterState& counter) {
    if (const ByteBuffer amount = counter.take(CounterState::shared); !amount.empty())
      amounts.emplace_back(key, amount.view());
  });
  return amounts;
}

void Counters::restore(const Amounts& amounts) {
  each([&](const std::string& key, CounterState& counter) {
    for (const auto& [stored_key, amount] : amounts) {
      if (stored_key == key) counter.add_encoded(CounterState::kept, ByteBuffer(amount).view());
    }
  });
}

}  // namespace fanin::detail
