#include "fanin/detail/dataset/counters.hpp"

#include <fmt/format.h>

#include "fanin/detail/codec/codec.hpp"
#include "fanin/detail/tree/ranks.hpp"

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

void Counters::share(Runtime& runtime) {
  if (made_ == 0) return;
  using Additions = std::multimap<int, std::string>;  // Encoded amounts, by the counter's number.
  std::erase_if(counters_, [](const auto& entry) { return entry.second.expired(); });
  Additions own;
  for (const auto& [number, counter] : counters_) {
    for (const auto tally : {CounterState::kept, CounterState::fresh}) {
      if (const ByteBuffer amount = counter.lock()->take(tally); !amount.empty())
        own.emplace(number, amount.view());
    }
  }
  // A rank that no longer has some counter cannot add its amounts, and passes them on as they are.
  const auto add_up = [&](std::string_view left, std::string_view right) {
    auto both = from_bytes<Additions>(left);
    both.merge(from_bytes<Additions>(right));
    for (const auto& [number, weak] : counters_) {
      if (both.count(number) < 2) continue;
      const auto counter = weak.lock();
      counter->take(CounterState::merged);  // A `+=` that threw may have left something.
      for (auto [entry, end] = both.equal_range(number); entry != end; entry = both.erase(entry))
        counter->add_encoded(CounterState::merged, ByteBuffer(entry->second).view());
      both.emplace(number, counter->take(CounterState::merged).view());
    }
    return to_bytes(both);
  };
  const ByteBuffer all =
      merge_ranks(runtime, own.empty() ? ByteBuffer() : to_bytes(own), add_up, {.recorded = false});
  if (all.empty()) return;
  for (const auto& [number, amount] : from_bytes<Additions>(all.view())) {
    if (counters_.contains(number))
      counters_[number].lock()->add_encoded(CounterState::shared, ByteBuffer(amount).view());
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
