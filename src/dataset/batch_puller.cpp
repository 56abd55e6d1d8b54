#include <boost/context/fiber.hpp>
#include <boost/context/protected_fixedsize_stack.hpp>
#include <exception>

#include "fanin/detail/dataset/narrow.hpp"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/common_interface_defs.h>
#endif

namespace fanin::detail {
namespace {

constexpr std::size_t fiber_stack_bytes = 8 << 20;

/// Ends a parent whose remaining batches are not wanted.
struct Unwanted {};

/// Tells AddressSanitizer which stack is in use, since it cannot see a switch.
struct OtherStack {
  const void* bottom = nullptr;
  std::size_t size = 0;

  void leave_for() const {
#ifdef __SANITIZE_ADDRESS__
    __sanitizer_start_switch_fiber(nullptr, bottom, size);
#endif
  }
  void arrive_from() {
#ifdef __SANITIZE_ADDRESS__
    __sanitizer_finish_switch_fiber(nullptr, &bottom, &size);
#endif
  }
};

}  // namespace

struct BatchPuller::State {
  /// The side that is not running: the parent while the consumer runs, and the other way round.
  boost::context::fiber other;
  OtherStack other_stack;
  std::optional<RecordSpan> batch;
  std::exception_ptr error;
  bool wanted = true;

  void switch_over() {
    other_stack.leave_for();
    auto suspended = std::move(other).resume();
    other = std::move(suspended);
    other_stack.arrive_from();
  }

  void produce(Node& node, int partition) {
    try {
      if (!wanted) return;
      node.compute(partition, [this](RecordSpan next) {
        batch = next;
        switch_over();
        if (!wanted) throw Unwanted{};
      });
    } catch (const Unwanted&) {  // NOLINT(bugprone-empty-catch)
    } catch (...) {
      error = std::current_exception();
    }
  }
};

BatchPuller::BatchPuller(Node& node, int partition) : state_(std::make_unique<State>()) {
  boost::context::protected_fixedsize_stack stacks(fiber_stack_bytes);
  const boost::context::stack_context stack = stacks.allocate();
  state_->other_stack = {static_cast<char*>(stack.sp) - stack.size, stack.size};
  state_->other =
      boost::context::fiber(std::allocator_arg, boost::context::preallocated(stack.sp, stack.size, stack),
                            stacks, [&state = *state_, &node, partition](boost::context::fiber&& consumer) {
                              state.other = std::move(consumer);
                              state.other_stack.arrive_from();
                              state.produce(node, partition);
                              state.other_stack.leave_for();
                              return std::move(state.other);
                            });
}

BatchPuller::~BatchPuller() {
  state_->wanted = false;
  while (state_->other) state_->switch_over();
}

std::optional<RecordSpan> BatchPuller::next() {
  state_->batch.reset();
  if (state_->other) state_->switch_over();
  check();
  return state_->batch;
}

void BatchPuller::check() const {
  if (state_->error) std::rethrow_exception(state_->error);
}

}  // namespace fanin::detail
