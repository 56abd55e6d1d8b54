#pragma once

#include <string>
#include <utility>

#include "fanin/detail/codec/codec.hpp"
#include "fanin/detail/dataset/counters.hpp"

namespace fanin::detail {

/// What a checkpoint is known by.
struct Fingerprint {
  /// Of the inputs, the operators and the label. Release 0.1.0 stored just this.
  std::uint64_t without_arguments;
  std::uint64_t arguments;

  /// What is stored. It is never 0.
  std::uint64_t whole() const { return hash_words(without_arguments, arguments) | 1; }
};

/// A checkpoint's `state`: that of its kind, then what the stored work added to counters, if anything.
template <class State>
struct StoredState {
  State state;
  Counters::Amounts counted;

  std::string encoded() const {
    ByteBuffer bytes = to_bytes(state);
    if (!counted.empty()) encode(bytes, counted);
    return std::string(bytes.view());
  }
  static StoredState from(std::string_view encoded) {
    const ByteBuffer padded(encoded);
    ByteReader in(padded.view());
    StoredState stored{decoded<State>(in), {}};
    if (!in.done()) decode(in, stored.counted);
    return stored;
  }
};

}  // namespace fanin::detail
