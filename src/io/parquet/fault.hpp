#pragma once

#include <stdexcept>
#include <string>

#include "fanin/error.hpp"

namespace fanin::io::parquet {

/// A decoding error. Decoders do not know where their bytes came from, so `at_place` adds that.
struct Fault : std::runtime_error {
  using std::runtime_error::runtime_error;
};

[[noreturn]] inline void damaged(const std::string& cause) { throw Fault("the file is damaged: " + cause); }

inline void require_sound(bool sound, const char* otherwise) {
  if (!sound) [[unlikely]] {
    damaged(otherwise);
  }
}

/// Returns what `body` does, and turns its `Fault` into an error that starts with `place()`.
template <class Place, class Body>
decltype(auto) at_place(const Place& place, const Body& body) {
  try {
    return body();
  } catch (const Fault& fault) {
    throw detail::input_error(place() + ": " + fault.what());
  }
}

}  // namespace fanin::io::parquet
