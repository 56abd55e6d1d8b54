#include "fanin/dataset/session.hpp"

#include <fmt/core.h>

#include "fanin/codec/codec.hpp"

namespace fanin::detail {

void Session::collectively(std::string_view operation, FunctionRef<void()> body, std::uint64_t subject) {
  if (std::exchange(busy_, true)) {
    throw usage_error(fmt::format(
        "{} is collective, and cannot be called from a function that another action runs", operation));
  }
  try {
    runtime.comm.collectively(
        operation,
        [&] {
          body();
          share_counters();
        },
        subject);
  } catch (...) {
    busy_ = false;
    for (const auto& [number, weak] : counters_) {  // A failed stage counts nothing.
      if (const auto counter = weak.lock()) counter->take_pending();
    }
    throw;
  }
  busy_ = false;
}

void Session::add_counter(std::weak_ptr<CounterState> counter) {
  counters_.emplace(counters_made_++, std::move(counter));
}

void Session::share_counters() {
  if (counters_made_ == 0) return;
  using Additions = std::vector<std::pair<int, std::string>>;
  std::erase_if(counters_, [](const auto& entry) { return entry.second.expired(); });
  Additions own;
  for (const auto& [number, counter] : counters_) {
    if (const ByteBuffer pending = counter.lock()->take_pending(); !pending.empty())
      own.emplace_back(number, pending.view());
  }
  if (runtime.comm.max(own.size()) == 0) return;
  for (const ByteBuffer& bytes : runtime.comm.all_gather(to_bytes(own).view())) {
    for (const auto& [number, pending] : from_bytes<Additions>(bytes.view())) {
      if (counters_.contains(number)) counters_[number].lock()->merge(ByteBuffer(pending).view());
    }
  }
}

}  // namespace fanin::detail
