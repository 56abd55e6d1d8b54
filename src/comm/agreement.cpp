// The control protocol of `Communicator`: votes, failures and divergence.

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

struct Communicator::Vote {
  Unanimous operation;
  Unanimous step;  ///< Ranks that have failed or been interrupted abstain.
  std::uint64_t value = 0;
  std::uint64_t failure =
      0;  ///< size - rank of a failed rank, so that a maximum picks the lowest; 0 if none failed.

  void merge(const Vote& other) {
    operation.merge(other.operation);
    step.merge(other.step);
    value = std::max(value, other.value);
    failure = std::max(failure, other.failure);
  }
  bool passed() const { return failure == 0 && operation.holds() && step.holds(); }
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
  mailbox_ = std::make_unique<Mailbox>(comm_);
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
  }
  try {
    check_flags();
    body();
    mailbox_->finish_sends(0);
    step("its end");
  } catch (const Interrupted&) {
    if (!settled_) settle(*vote(failing_vote(false)), {});
  } catch (...) {
    if (!settled_) settle(*vote(failing_vote(true)), current_error());
  }
  if (--depth_ == 0) recorder_.end_stage();
  if (settled_) throw Error(*settled_);
}

std::optional<Error> Communicator::abandon(const Error& error, double seconds) {
  if (abandoned_) return abandoned_;
  operation_ = "the program's own code";
  signature_ = 0;
  const auto outcome = vote(failing_vote(true), seconds);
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
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  if (const std::int64_t ms = now.tv_sec * 1000 + now.tv_nsec / 1'000'000; ms >= next_look_ms_) {
    next_look_ms_ = ms + look_interval_ms;
    mailbox_->look_for_notice();
    poll_();
  }
  check_flags();
}

std::uint64_t Communicator::step(const char* kind, std::uint64_t value) {
  check_flags();
  step_kind_ = kind;
  const auto this_step = Unanimous::of(hash_words(hash_bytes(kind), ++steps_));
  const Vote outcome = *vote({Unanimous::of(signature_), this_step, value});
  if (!outcome.passed()) throw Error(settle(outcome, {}));
  return outcome.value;
}

Communicator::Vote Communicator::failing_vote(bool is_origin) {
  mailbox_->raise_notice();
  return {.operation = Unanimous::of(signature_), .failure = is_origin ? std::uint64_t(size_ - rank_) : 0};
}

// A dissemination all-reduce of our own, because its waits must pass notices on and may time out.
std::optional<Communicator::Vote> Communicator::vote(Vote own, std::optional<double> seconds) {
  if (size_ == 1) return own;
  const PhaseTimer timer(recorder_, Phase::waiting);
  const double deadline = seconds ? recorder_.elapsed_seconds() + *seconds : 0;
  for (int distance = 1; distance < size_; distance *= 2) {
    Vote heard;
    std::array<MPI_Request, 2> requests{};
    MPI_Irecv(&heard, sizeof heard, MPI_BYTE, (rank_ - distance + size_) % size_, Mailbox::vote_tag, comm_,
              &requests[0]);
    MPI_Isend(&own, sizeof own, MPI_BYTE, (rank_ + distance) % size_, Mailbox::vote_tag, comm_, &requests[1]);
    for (int done = 0; seconds && done == 0;) {
      MPI_Testall(2, requests.data(), &done, MPI_STATUSES_IGNORE);
      if (done == 0 && recorder_.elapsed_seconds() > deadline) {
        MPI_Cancel(&requests[0]);
        return std::nullopt;
      }
    }
    mailbox_->wait_unless_notified(requests[0]);
    MPI_Waitall(2, requests.data(), MPI_STATUSES_IGNORE);
    own.merge(heard);
  }
  return own;
}

const Error& Communicator::settle(const Vote& outcome, const std::optional<Error>& own_error) {
  MPI_Barrier(comm_);  // All votes have been received, so none is taken for a stray message.
  mailbox_->reset();
  settled_ = outcome.failure != 0 ? share_error(size_ - static_cast<int>(outcome.failure), own_error)
                                  : describe_divergence();
  cancelled_ = false;
  // Ranks in different operations cannot be trusted to meet again.
  if (outcome.failure == 0 || !outcome.operation.holds()) abandoned_ = settled_;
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
  std::string_view(step_kind_).copy(own.step.data(), own.step.size() - 1);
  std::vector<Position> positions(size_);
  MPI_Allgather(&own, sizeof own, MPI_BYTE, positions.data(), sizeof own, MPI_BYTE, comm_);

  std::vector<std::pair<Position, std::vector<int>>> groups;
  for (int rank = 0; rank < size_; ++rank) {
    const Position& at = positions[rank];
    auto group = std::ranges::find_if(groups, [&](const auto& other) {
      return other.first.signature == at.signature && other.first.step == at.step;
    });
    if (group == groups.end()) group = groups.insert(group, {at, {}});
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
