#pragma once

#include <algorithm>
#include <exception>
#include <memory>
#include <string>
#include <utility>

#include "fanin/detail/codec/heap_bytes.hpp"
#include "fanin/detail/dataset/node.hpp"

namespace fanin {

namespace detail {

/// Delivers an emitter's batches. An exception from a downstream operator would unwind through the user's
/// function, which may wrap `emit` in a `try` meant for its own errors. So the exception is stored here,
/// where that `try` cannot swallow it.
class Outlet {
 public:
  Outlet(Memory& memory, Sink sink) : memory_(memory), sink_(sink) {}

  /// Returns false if the sink has failed, now or before.
  bool deliver(RecordSpan batch) noexcept;
  /// Unwinds the user's function, by throwing a type that is not a `std::exception`.
  [[noreturn]] static void unwind();
  /// Runs `body`, then rethrows the sink's exception, even if `body` has caught `unwind`.
  void guard(FunctionRef<void()> body);

 private:
  Memory& memory_;
  Sink sink_;
  std::exception_ptr failure_;
};

}  // namespace detail

/// The `emit` of `flat_map`, `map_partitions` and `generate`. It gathers elements into batches.
template <class T>
class Emitter {
 public:
  /// Calls `produce(emit)`, and hands what it emits to `sink`.
  template <class Produce>
  static void run(detail::Memory& memory, detail::Sink sink, Produce&& produce) {
    Emitter emit(memory, sink);
    emit.outlet_.guard([&] {
      produce(emit);
      emit.flush();
    });
  }

  Emitter(const Emitter&) = delete;
  Emitter& operator=(const Emitter&) = delete;
  ~Emitter() {
    std::destroy(begin_, end_);
    std::allocator<T>().deallocate(begin_, capacity);
  }

  void operator()(T&& element) { emplace(std::move(element)); }
  void operator()(const T& element) { emplace(element); }
  /// Constructs the element in place.
  template <class... Args>
  void emplace(Args&&... args) {
    std::construct_at(end_, std::forward<Args>(args)...);
    if (++end_ == limit_) [[unlikely]] {
      reach_limit();
    }
  }

  /// Emits `make(0)`, `make(1)`, ... `make(count - 1)`, in a loop that the compiler can vectorise.
  template <class Make>
  void emit_each(std::size_t count, Make make) {
    for (std::size_t done = 0; done < count;) {
      const std::size_t part = std::min<std::size_t>(count - done, limit_ - end_);
      if constexpr (std::is_trivially_destructible_v<T>) {
        fill(end_, done, part, make);
        end_ += part;
      } else {
        for (std::size_t i = 0; i < part; ++i, ++end_) ::new (static_cast<void*>(end_)) T(make(done + i));
      }
      done += part;
      if (end_ == limit_) reach_limit();
    }
  }

 private:
  static constexpr std::size_t capacity = detail::rows_per_batch(sizeof(T));

  Emitter(detail::Memory& memory, detail::Sink sink)
      : outlet_(memory, sink),
        begin_(std::allocator<T>().allocate(capacity)),
        end_(begin_),
        limit_(begin_ + step_) {}

  /// Large elements get short batches. Their size is estimated by sampling one element in every few.
  [[gnu::noinline]] void reach_limit() {
    if constexpr (!detail::RawBytes<T>) {
      constexpr std::size_t longest_step = 32;
      const std::size_t last = sizeof(T) + detail::heap_bytes(end_[-1]);
      bytes_ += step_ * last;
      step_ = std::min({longest_step, 4 * step_, detail::rows_per_batch(last)});
      limit_ += std::min<std::size_t>(step_, begin_ + capacity - end_);
      if (limit_ != end_ && bytes_ < detail::batch_bytes) return;
    }
    flush();
  }

  void flush() {
    if (end_ == begin_) return;
    const std::span<T> batch(begin_, end_);
    limit_ = begin_ + step_;
    bytes_ = 0;
    const bool delivered = outlet_.deliver(batch);
    std::destroy(begin_, std::exchange(end_, begin_));
    if (!delivered) detail::Outlet::unwind();
  }

  /// At -O2, GCC vectorises only loops with a fixed count and no overlap.
  template <class Make>
  static void fill(T* __restrict out, std::size_t first, std::size_t count, Make& make) {
    constexpr std::size_t block = 16;
    std::size_t i = 0;
    if constexpr (std::is_arithmetic_v<T>) {
      for (; i + block <= count; i += block) {
        for (std::size_t j = 0; j < block; ++j) out[i + j] = make(first + i + j);
      }
    }
#pragma GCC unroll 2
    for (; i < count; ++i) ::new (static_cast<void*>(out + i)) T(make(first + i));
  }

  detail::Outlet outlet_;
  std::size_t step_ = detail::RawBytes<T> ? capacity : 1;
  std::size_t bytes_ = 0;
  T* begin_;
  T* end_;
  T* limit_;
};

namespace detail {

/// The computation of a node that calls `produce(self, partition, emit)`.
template <class T, class Produce>
Compute emitting(Produce produce) {
  if constexpr (!OwnsBytes<T>::value) check_storable<T>();
  return [produce = std::move(produce)](Node& self, int partition, Sink sink) mutable {
    Emitter<T>::run(self.runtime().memory, sink, [&](Emitter<T>& emit) { produce(self, partition, emit); });
  };
}

/// Hands on records that are already in an array.
template <class T>
void emit_in_batches(std::span<T> records, Memory& memory, Sink sink) {
  for (std::size_t done = 0; done < records.size(); done += batch_rows) {
    memory.check();
    sink(records.subspan(done, std::min(batch_rows, records.size() - done)));
  }
}

}  // namespace detail
}  // namespace fanin
