#include "fanin/detail/dataset/emitter.hpp"

namespace fanin::detail {

bool Outlet::deliver(RecordSpan batch) noexcept {
  if (failure_) return false;
  try {
    memory_.check();
    sink_(batch);
  } catch (...) {
    failure_ = std::current_exception();
  }
  return !failure_;
}

void Outlet::unwind() {
  struct Unwinding {};
  throw Unwinding{};
}

void Outlet::guard(FunctionRef<void()> body) {
  try {
    body();
  } catch (...) {
    if (!failure_) throw;
  }
  if (failure_) std::rethrow_exception(failure_);
}

}  // namespace fanin::detail
