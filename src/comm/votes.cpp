// The steps of `Communicator` that combine a few numbers, in one pass and without a blocking MPI call.

#include <algorithm>
#include <array>

#include "comm/mailbox.hpp"
#include "fanin/detail/comm/communicator.hpp"

namespace fanin::detail {
namespace {

/// Votes climb a tree of ranks with this fan-in, and come down the same way. Its shape never varies, so even
/// ranks that have diverged hear from each other.
constexpr int vote_fan_in = 8;
/// The last few ranks on the way up send to each other, which saves a hop.
constexpr int most_top_ranks = 4;

}  // namespace

void Communicator::vote(const Step& step, Tally tally, std::span<std::uint64_t> values) {
  using Ballot = std::array<std::uint64_t, 1 + most_vote_values>;  // The signature, then the values.
  Ballot own{begin_step(step)};
  if (size_ == 1) return end_step();
  const PhaseTimer timer(recorder_, Phase::waiting);
  std::ranges::copy(values, own.begin() + 1);

  // Each takes the ranks from `first` on, `stride` apart, that are below `end` and are not this one.
  const auto tell = [&](std::int64_t first, std::int64_t stride, std::int64_t end) {
    const std::string_view bytes(reinterpret_cast<const char*>(own.data()),
                                 (1 + values.size()) * sizeof own[0]);
    for (std::int64_t rank = first; rank < std::min<std::int64_t>(end, size_); rank += stride) {
      if (rank != rank_) mailbox_->send_in_step(static_cast<int>(rank), Mailbox::vote_tag, bytes);
    }
  };
  const auto hear = [&](std::int64_t first, std::int64_t stride, std::int64_t end) {
    std::array<Ballot, vote_fan_in> heard;
    std::array<std::optional<Mailbox::Receive>, vote_fan_in> receives;
    std::size_t count = 0;
    for (std::int64_t rank = first; rank < std::min<std::int64_t>(end, size_); rank += stride) {
      if (rank == rank_) continue;
      receives[count].emplace(*mailbox_, static_cast<int>(rank), Mailbox::vote_tag,
                              bytes_of_object(heard[count]));
      ++count;
    }
    for (std::size_t i = 0; i < count; ++i) {
      receives[i]->wait();
      if (heard[i][0] != own[0]) diverge();
      for (std::size_t v = 1; v <= values.size(); ++v)
        own[v] = tally == Tally::sum ? own[v] + heard[i][v] : std::max(own[v], heard[i][v]);
    }
  };

  std::int64_t stride = 1;
  const auto at_top = [&] { return size_ <= stride * most_top_ranks; };
  for (; !at_top() && rank_ % (stride * vote_fan_in) == 0; stride *= vote_fan_in)
    hear(rank_, stride, rank_ + stride * vote_fan_in);
  if (at_top()) {
    tell(0, stride, size_);
    hear(0, stride, size_);
  } else {
    const std::int64_t parent = rank_ - rank_ % (stride * vote_fan_in);
    tell(parent, 1, parent + 1);
    std::fill(own.begin() + 1, own.end(), 0);
    hear(parent, 1, parent + 1);
  }
  for (stride /= vote_fan_in; stride > 0; stride /= vote_fan_in)
    tell(rank_, stride, rank_ + stride * vote_fan_in);
  end_step();
  std::copy_n(own.begin() + 1, values.size(), values.begin());
}

std::uint64_t Communicator::step(const char* kind, std::uint64_t value) {
  vote({kind}, Tally::max, {&value, 1});
  return value;
}

void Communicator::barrier() { step("barrier"); }

std::uint64_t Communicator::max(std::uint64_t value) { return step("max", value); }

std::uint64_t Communicator::min(std::uint64_t value) { return ~step("min", ~value); }

bool Communicator::any(bool holds) { return step("any", holds ? 1 : 0) != 0; }

std::uint64_t Communicator::sum(std::uint64_t value) {
  sum(std::span(&value, 1));
  return value;
}

void Communicator::sum(std::span<std::uint64_t> values) {
  const bool few = values.size() <= most_vote_values;
  vote({"sum", values.size(), "the ranks sum different numbers of values"}, Tally::sum,
       values.first(few ? values.size() : 0));
  if (!few)
    MPI_Allreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), MPI_UINT64_T, MPI_SUM, comm_);
}

}  // namespace fanin::detail
