#include <cstdio>

#include "bindings/options.hpp"

namespace fanin::bindings {
namespace {

/// `find_comm` may throw.
template <class FindComm>
fanin_status create_context(fanin_list list, fanin_context** result, FindComm find_comm) {
  if (result != nullptr) *result = nullptr;
  ContextOptions options;
  if (const fanin_status status = guarded(as_c_option, [&] { options = context_options(list); }))
    return status;
  return guarded(options.setting_style, [&] {
    fanin_context*& handle = given(result, "the place for the result");
    if (mpi_has_ended()) throw wrong_call("MPI has been finalised");
    handle = new fanin_context{std::make_shared<Job>(
        Job{Context(find_comm(), options), options.setting_style, options.progress_as_bar})};
  });
}

/// Marks the job as closed. Returns whether the other ranks still have to be told.
bool begin_closing(Job& job) {
  return !std::exchange(job.closed, true) && !job_is_over(job.context) && !mpi_has_ended();
}

}  // namespace
}  // namespace fanin::bindings

using namespace fanin::bindings;

fanin_status fanin_context_create(MPI_Comm comm, fanin_list options, fanin_context** context) {
  return create_context(options, context, [&] { return comm; });
}

fanin_status fanin_context_create_f(MPI_Fint comm, fanin_list options, fanin_context** context) {
  return create_context(options, context, [&] { return fanin::comm_of_fortran(comm); });
}

fanin_status fanin_context_create_world(fanin_list options, fanin_context** context) {
  return create_context(options, context, []() -> MPI_Comm {
    fanin::start_mpi();
    return MPI_COMM_WORLD;
  });
}

void fanin_finalize() { fanin::stop_mpi(); }

void fanin_forget_inherited_launch() { guarded(as_c_option, fanin::forget_inherited_launch); }

int fanin_context_rank(const fanin_context* context) {
  return context != nullptr ? context->job->context.rank() : -1;
}
int fanin_context_size(const fanin_context* context) {
  return context != nullptr ? context->job->context.size() : 0;
}

void fanin_context_cancel(fanin_context* context) {
  if (context != nullptr) context->job->context.cancel();
}

void fanin_context_suspend(fanin_context* context) {
  if (context != nullptr) fanin::suspend_job(context->job->context);
}

void fanin_context_watch(fanin_context* context, fanin_watcher watcher, void* user) {
  if (context != nullptr)
    std::tie(context->job->watcher, context->job->watcher_user) = std::tie(watcher, user);
}

fanin_status fanin_context_close(fanin_context* context) {
  return local_call(context, [&] {
    if (begin_closing(*context->job)) fanin::end_job(context->job->context);
  });
}

fanin_status fanin_context_abandon(fanin_context* context, const char* message) {
  return local_call(context, [&] {
    const fanin::Error error(given_text(message, "the message"));
    if (begin_closing(*context->job)) fanin::abandon_job(context->job->context, error);
  });
}

fanin_status fanin_context_close_with_mpi(fanin_context* context) {
  return local_call(context, [&] {
    fanin::before_mpi_ends([weak = std::weak_ptr(context->job)] {
      fanin_context living{weak.lock()};
      if (living.job && fanin_context_close(&living) != FANIN_OK)
        std::fprintf(stderr, "fanin: %s\n", fanin_last_error());
    });
  });
}

void fanin_context_free(fanin_context* context) { delete context; }

void fanin_abort(const fanin_context* context, const char* message) {
  fanin::abort_program(context != nullptr ? context->job->context.rank() : fanin::launched_rank().value_or(0),
                       message != nullptr ? message : "aborted");
}
