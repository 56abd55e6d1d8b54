#include "fanin/detail/dataset/session.hpp"

#include <fmt/format.h>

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
          counters.share(runtime);
        },
        subject);
  } catch (...) {
    busy_ = false;
    release_stage_objects();
    counters.forget();
    throw;
  }
  busy_ = false;
  release_stage_objects();
}

}  // namespace fanin::detail
