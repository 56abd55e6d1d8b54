#include "base/vectors.hpp"
#include "support/support.hpp"

// Apart from main.cpp, because scripts/test-aarch64 needs it without MPI.

namespace fanin::testing {

void on_each_target(detail::FunctionRef<void()> body) {
  const detail::Vectors best = detail::usable_vectors;
  for (int level = static_cast<int>(best); level >= 0; --level) {
    SCOPED_TRACE("vector level " + std::to_string(level));
    detail::usable_vectors = static_cast<detail::Vectors>(level);
    body();
  }
  detail::usable_vectors = best;
}

}  // namespace fanin::testing
