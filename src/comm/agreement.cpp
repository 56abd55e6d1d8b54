// The control protocol of `Communicator`: steps, failures and divergence.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <ctime>
#include <new>

#include "comm/mailbox.hpp"
#include "comm/operating.hpp"
#include "fanin/detail/base/hash.hpp"
#include "fanin/detail/codec/codec.hpp"
#include "fanin/detail/comm/communicator.hpp"

namespace fanin::detail {
namespace {

constexpr std::int64_t look_interval_ms = 10;

/// A value that all ranks should share. Under a maximum, it and its complement show whether they do.
struct Unanimous {
  std::uint64_t value = 0;
  std::uint64_t complement = 0;

  static Unanimous of(std::uint64_t value) { return {value, ~value}; }
  void merge(Unanimous other) {
    *this = {std::max(value, other.value), std::max(complement, other.complement)};
  }
  bool holds() const { return value == ~complement; }
};

class OperatingScope {
 public:
  explicit OperatingScope(const Communicator* comm) : outer_(std::exchange(operating(), comm)) {}
  OperatingScope(const OperatingScope&) = delete;
  OperatingScope& operator=(const OperatingScope&) = delete;
  ~OperatingScope() { operating() = outer_; }

 private:
  const Communicator* outer_;
};

/// An operation runs users' functions on some ranks only, so the others would never join one started from
/// there. With a single rank there is nobody to wait for.
void refuse_inside_another(const Communicator* self, int ranks, std::string_view operation) {
  if (operating() == nullptr || operating() == self || ranks == 1) return;
  throw usage_error(fmt::format(
      "{} is collective, and cannot be called from a function that an action of another context runs",
      operation));
}

/// "rank 3" or "ranks 0-2, 5".
std::string name_ranks(const std::vector<int>& ranks) {
  std::string text = ranks.size() == 1 ? "rank " : "ranks ";
  for (std::size_t first = 0, last = 0; first < ranks.size(); first = ++last) {
    while (last + 1 < ranks.size() && ranks[last + 1] == ranks[last] + 1) ++last;
    text += fmt::format("{}{}", first == 0 ? "" : ", ", ranks[first]);
    if (last > first) text += fmt::format("-{}", ranks[last]);
  }
  return text;
}

}  // namespace

/// Where ranks stood when an operation broke off. A rank is given as size - rank, so that a maximum picks the
/// lowest, and 0 stands for none.
struct Communicator::Standing {
  Unanimous operation;
  Unanimous step;  ///< Ranks that were not in a step abstain from this and the next.
  Unanimous settings;
  std::uint64_t failed_rank = 0;
  std::uint64_t rank_in_step = 0;

  void merge(const Standing& other) {
    operation.merge(other.operation);
    step.merge(other.step);
    settings.merge(other.settings);
    failed_rank = std::max(failed_rank, other.failed_rank);
    rank_in_step = std::max(rank_in_step, other.rank_in_step);
  }
};

Error current_error() {
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return Error("out of memory");
  } catch (const std::exception& error) {
    return Error(error.what());
  } catch (...) {
    return Error("an exception that is not a std::exception");
  }
}

Communicator::Communicator(MPI_Comm comm, Recorder& recorder, std::function<void()> poll)
    : recorder_(recorder), poll_(std::move(poll)) {
  int initialized = 0;
  MPI_Initialized(&initialized);
  if (initialized == 0) throw usage_error("call MPI_Init before making a Context, or use fanin::run");
  if (comm == MPI_COMM_NULL) throw usage_error("a Context cannot be made on MPI_COMM_NULL");
  MPI_Comm_size(comm, &size_);
  refuse_inside_another(this, size_, "making a Context");
  MPI_Comm_dup(comm, &comm_);
  MPI_Comm_set_errhandler(comm_, MPI_ERRORS_ARE_FATAL);  // So no call's status needs a look.
  MPI_Comm_rank(comm_, &rank_);
  mailbox_ = std::make_unique<Mailbox>(comm_, [this] {
    try {
      if (depth_ > 0 && !mailbox_->notified()) poll_if_due();
    } catch (...) {  // A rank that has joined a step cannot take that back.
      held_ = std::current_exception();
    }
  });
}

Communicator::~Communicator() {
  mailbox_.reset();
  int finalized = 0;
  MPI_Finalized(&finalized);
  if (finalized == 0) MPI_Comm_free(&comm_);  // It waits for no other rank.
}

void Communicator::collectively(std::string_view operation, FunctionRef<void()> body, std::uint64_t subject) {
  if (abandoned_) throw Error(*abandoned_);
  refuse_inside_another(this, size_, operation);
  const OperatingScope scope(this);
  if (depth_++ == 0) {
    operation_ = operation;
    signature_ = hash_words(hash_bytes(operation), subject);
    steps_ = 0;
    settled_.reset();
    held_ = nullptr;
  }
  try {
    concluded_ = false;
    check_flags();
    body();
    if (concluded_) {
      mailbox_->flush_sends();
    } else {
      mailbox_->finish_sends(0);
      step("its end");
    }
  } catch (const Interrupted&) {
    if (!settled_) settle(*meet(false), {});
  } catch (...) {
    if (!settled_) settle(*meet(true), current_error());
  }
  concluded_ = false;
  if (--depth_ == 0) recorder_.end_stage();
  if (settled_) throw Error(*settled_);
}

std::optional<Error> Communicator::abandon(const Error& error, double seconds) {
  if (abandoned_) return abandoned_;
  operation_ = "the program's own code";
  signature_ = 0;
  const auto outcome = meet(true, seconds);
  if (outcome) abandoned_ = settle(*outcome, error);
  return abandoned_;
}

void Communicator::check_flags() const {
  if (settled_) throw Error(*settled_);
  if (const int signal = signal_) {
    throw Error(fmt::format("stopped by signal {} ({})", signal, strsignal(signal)), Error::Kind::cancelled);
  }
  if (cancelled_) throw Error("the job was cancelled", Error::Kind::cancelled);
  if (mailbox_->notified()) throw Interrupted{};
}

void Communicator::check() {
  if (depth_ == 0) return;
  if (held_) std::rethrow_exception(std::exchange(held_, nullptr));
  poll_if_due();
  check_flags();
}

void Communicator::poll_if_due() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  const std::int64_t ms = now.tv_sec * 1000 + now.tv_nsec / 1'000'000;
  if (ms < next_look_ms_ || polling_) return;
  next_look_ms_ = ms + look_interval_ms;
  mailbox_->look_for_notice();
  polling_ = true;
  try {
    poll_();
  } catch (...) {
    polling_ = false;
    throw;
  }
  polling_ = false;
}

std::uint64_t Communicator::begin_step(const Step& step) {
  check_flags();
  concluded_ = false;
  step_ = step;
  const std::uint64_t signature =
      hash_words(hash_words(signature_, hash_bytes(step.kind)), hash_words(++steps_, step.settings));
  mailbox_->begin_step(signature);
  return signature;
}

void Communicator::end_step() {
  mailbox_->end_step();
  step_.reset();
}

void Communicator::diverge() {
  mailbox_->raise_notice();
  throw Interrupted{};
}

// A dissemination all-reduce of our own, because its waits must pass notices on and may time out.
std::optional<Communicator::Standing> Communicator::meet(bool has_failed, std::optional<double> seconds) {
  mailbox_->raise_notice();
  const std::uint64_t own_rank = size_ - rank_;
  Standing own{.operation = Unanimous::of(signature_), .failed_rank = has_failed ? own_rank : 0};
  if (step_) {
    own.step = Unanimous::of(hash_words(hash_bytes(step_->kind), steps_));
    own.settings = Unanimous::of(step_->settings);
    own.rank_in_step = own_rank;
  }
  const PhaseTimer timer(recorder_, Phase::waiting);
  const double deadline = seconds ? recorder_.elapsed_seconds() + *seconds : 0;
  for (int distance = 1; distance < size_; distance *= 2) {
    Standing heard;
    std::array<MPI_Request, 2> requests{};
    MPI_Irecv(&heard, sizeof heard, MPI_BYTE, (rank_ - distance + size_) % size_, Mailbox::meeting_tag, comm_,
              &requests[0]);
    MPI_Isend(&own, sizeof own, MPI_BYTE, (rank_ + distance) % size_, Mailbox::meeting_tag, comm_,
              &requests[1]);
    for (int done = 0; seconds && done == 0;) {
      MPI_Testall(2, requests.data(), &done, MPI_STATUSES_IGNORE);
      if (done == 0 && recorder_.elapsed_seconds() > deadline) {
        MPI_Cancel(&requests[0]);
        return std::nullopt;
      }
    }
    for (MPI_Request& request : requests) mailbox_->wait_through_notices(request);
    own.merge(heard);
  }
  return own;
}

const Error& Communicator::settle(const Standing& all, const std::optional<Error>& own_error) {
  MPI_Barrier(comm_);  // The meeting's messages have all arrived, so none is taken for a stray one.
  mailbox_->reset();
  const bool only_settings_differ = all.operation.holds() && all.step.holds() && !all.settings.holds();
  if (all.failed_rank != 0) {
    settled_ = share_error(size_ - static_cast<int>(all.failed_rank), own_error);
  } else if (only_settings_differ) {
    settled_ = share_error(size_ - static_cast<int>(all.rank_in_step),
                           usage_error(step_.value_or(Step()).complaint));
  } else {
    settled_ = describe_divergence();
  }
  step_.reset();
  cancelled_ = false;
  // Ranks in different operations cannot be trusted to meet again.
  if (!all.operation.holds() || (all.failed_rank == 0 && !only_settings_differ)) abandoned_ = settled_;
  return *settled_;
}

Error Communicator::share_error(int origin, const std::optional<Error>& own_error) {
  using Report = std::tuple<std::string, Error::Kind, std::string>;
  ByteBuffer bytes;
  if (rank_ == origin) {
    const StageMetrics& stage = recorder_.stage();
    bytes =
        to_bytes(Report(std::string_view(own_error->unworded_cause()).substr(0, 1 << 20), own_error->kind(),
                        stage.name.empty() ? operation_ : fmt::format("stage {}: {}", stage.id, stage.name)));
  }
  int size = static_cast<int>(bytes.size());
  MPI_Bcast(&size, 1, MPI_INT, origin, comm_);
  bytes.resize(size);
  MPI_Bcast(bytes.data(), size, MPI_BYTE, origin, comm_);
  const auto [cause, kind, stage] = from_bytes<Report>(bytes.view());
  return {cause, kind, origin, stage};
}

Error Communicator::describe_divergence() {
  struct Position {
    std::uint64_t signature;
    std::array<char, 56> operation;
    std::array<char, 32> step;
  } own{signature_, {}, {}};
  operation_.copy(own.operation.data(), own.operation.size() - 1);
  std::string_view(step_.value_or(Step()).kind).copy(own.step.data(), own.step.size() - 1);
  std::vector<Position> positions(size_);
  MPI_Allgather(&own, sizeof own, MPI_BYTE, positions.data(), sizeof own, MPI_BYTE, comm_);

  std::vector<std::pair<Position, std::vector<int>>> groups;
  for (int rank = 0; rank < size_; ++rank) {
    const Position& at = positions[rank];
    // A rank that had not yet reached a step counts with the first others in its operation.
    auto group = std::ranges::find_if(groups, [&](const auto& other) {
      return other.first.signature == at.signature &&
             (other.first.step == at.step || other.first.step[0] == 0 || at.step[0] == 0);
    });
    if (group == groups.end()) group = groups.insert(group, {at, {}});
    if (group->first.step[0] == 0) group->first.step = at.step;
    group->second.push_back(rank);
  }
  std::string text = "the ranks have diverged";
  const Position& first = groups.front().first;
  for (const auto& [at, ranks] : std::span(groups).first(std::min<std::size_t>(groups.size(), 8))) {
    text +=
        fmt::format("{} {} reached {}", &at == &first ? ":" : ";", name_ranks(ranks), at.operation.data());
    if (&at == &first || at.operation != first.operation) continue;
    text += at.signature != first.signature ? " of another dataset"
                                            : fmt::format(" at another step ({})", at.step.data());
  }
  return {text + ". Every rank must call the same actions in the same order", Error::Kind::failed, 0,
          first.operation.data()};
}

}  // namespace fanin::detail
