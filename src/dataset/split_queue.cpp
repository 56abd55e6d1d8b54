#include "dataset/split_queue.hpp"

#include <algorithm>
#include <utility>

#include "fanin/detail/codec/codec.hpp"
#include "fanin/detail/io/source.hpp"

namespace fanin::detail {
namespace {

constexpr int stealing_tag = 20000;
constexpr std::size_t most_stolen_splits = Communicator::short_message_bytes / sizeof(int) - 16;
/// Between splits, a rank looks for requests at most this often. Within one, `Communicator::check` does.
constexpr double look_interval_seconds = 0.001;
/// A rank that is this near its end keeps its splits, since a thief must first open and seek.
constexpr double least_seconds_to_share = 0.005;

/// The farthest first.
std::vector<int> neighbours_of(int rank, int ranks) {
  std::vector<int> neighbours;
  for (int distance = 1; distance < ranks; distance *= 2) {
    for (const int other : {(rank + distance) % ranks, (rank - distance + ranks) % ranks}) {
      if (std::ranges::count(neighbours, other) == 0) neighbours.push_back(other);
    }
  }
  std::ranges::reverse(neighbours);
  return neighbours;
}

}  // namespace

struct SplitQueue::Message {
  enum class Kind { request, reply, farewell };

  Kind kind = Kind::request;
  int sender = 0;
  double speed = 0;         ///< In a request: the thief's weight per second, or 0 if it has read nothing.
  std::vector<int> splits;  ///< In a reply. None is a refusal.

  ByteBuffer encoded() const { return to_bytes(std::tuple(kind, sender, speed, splits)); }
};

SplitQueue::SplitQueue(Node& input, std::span<const int> own, bool steals) : runtime_(input.runtime()) {
  Communicator& comm = runtime_.comm;
  // A list of bad rows is kept by the owners of the partitions.
  if (steals && comm.size() > 1 && input.partitions() > comm.size() && runtime_.bad_rows.empty())
    files_ = input.movable_files();
  for (const int split : own) push(split);
  if (files_ == nullptr) return;

  // Whole files come first, the largest at the front, so that none is left for last. The pieces of cut files
  // keep their order, in which a reader goes on without seeking.
  std::vector<std::pair<std::uint64_t, int>> order;
  for (const int split : own) order.emplace_back(files_->has_whole_files(split) ? weight(split) : 0, split);
  std::ranges::stable_sort(order, std::greater(), [](const auto& entry) { return entry.first; });
  std::ranges::transform(order, queue_.begin(), [](const auto& entry) { return entry.second; });

  victims_ = neighbours_of(comm.rank(), comm.size());
  thieves_ = static_cast<int>(victims_.size());
  comm.barrier();
  start_seconds_ = runtime_.recorder.elapsed_seconds();
  runtime_.answer_thieves = [this] { answer_waiting_thieves(); };
}

SplitQueue::~SplitQueue() {
  if (files_ != nullptr) runtime_.answer_thieves = nullptr;
}

std::uint64_t SplitQueue::weight(int split) const {
  return files_ != nullptr ? std::max<std::uint64_t>(files_->weight(split), 1) : 0;
}

void SplitQueue::push(int split) {
  queue_.push_back(split);
  queued_weight_ += weight(split);
}

std::uint64_t SplitQueue::progress() const {
  return finished_weight_ +
         std::min(current_weight_, runtime_.recorder.stage().input_bytes - input_bytes_before_current_);
}

double SplitQueue::speed() const {
  const double seconds = runtime_.recorder.elapsed_seconds() - start_seconds_;
  return seconds > 0 ? static_cast<double>(progress()) / seconds : 0;
}

std::optional<int> SplitQueue::next() {
  finished_weight_ += std::exchange(current_weight_, 0);
  while (queue_.empty() && !victims_.empty()) steal();
  if (queue_.empty()) return std::nullopt;

  const int split = queue_.front();
  queue_.pop_front();
  if (files_ == nullptr) return split;
  current_weight_ = weight(split);
  queued_weight_ -= current_weight_;
  input_bytes_before_current_ = runtime_.recorder.stage().input_bytes;
  if (const double now = runtime_.recorder.elapsed_seconds(); now >= next_look_seconds_) {
    next_look_seconds_ = now + look_interval_seconds;
    answer_waiting_thieves();
  }
  return split;
}

void SplitQueue::finish() {
  queue_.clear();
  queued_weight_ = 0;
  const Message farewell{Message::Kind::farewell, runtime_.comm.rank()};
  for (const int victim : std::exchange(victims_, {}))
    runtime_.comm.send(victim, stealing_tag, farewell.encoded());
  while (thieves_ > 0) answer(receive());
}

void SplitQueue::steal() {
  Communicator& comm = runtime_.comm;
  comm.send(victims_.back(), stealing_tag, Message{Message::Kind::request, comm.rank(), speed()}.encoded());
  Message message = receive();
  for (; message.kind != Message::Kind::reply; message = receive()) answer(message);
  if (message.splits.empty()) victims_.pop_back();
  for (const int split : message.splits) push(split);
  runtime_.recorder.stage().splits_stolen += message.splits.size();
}

// No reply can be on its way here, because `steal` waits for its own.
void SplitQueue::answer_waiting_thieves() {
  const auto has_request = [&] { return runtime_.comm.has_message(Communicator::any_rank, stealing_tag); };
  // A probe may only make MPI fetch the message, which the next probe then finds.
  for (int misses = 0; !receiving_ && thieves_ > 0 && misses < 2;) {
    if (has_request()) {
      answer(receive());
    } else {
      ++misses;
    }
  }
}

SplitQueue::Message SplitQueue::receive() {
  receiving_ = true;
  const ByteBuffer bytes = runtime_.comm.receive(Communicator::any_rank, stealing_tag);
  receiving_ = false;
  auto [kind, sender, speed, splits] =
      from_bytes<std::tuple<Message::Kind, int, double, std::vector<int>>>(bytes.view());
  return {kind, sender, speed, std::move(splits)};
}

void SplitQueue::answer(const Message& request) {
  Message reply{Message::Kind::reply, runtime_.comm.rank()};
  if (request.kind == Message::Kind::request) {
    reply.splits = take_share_for(request);
    runtime_.comm.send(request.sender, stealing_tag, reply.encoded());
  }
  if (reply.splits.empty()) --thieves_;
}

// The share is what lets this rank and all its remaining thieves finish together, if those are as fast as the
// one that asks. It comes from the back of the queue.
std::vector<int> SplitQueue::take_share_for(const Message& request) {
  const double own_speed = speed();
  const auto left = static_cast<double>(finished_weight_ + current_weight_ + queued_weight_ - progress());
  if (left < own_speed * least_seconds_to_share) return {};
  const double advantage = own_speed > 0 && request.speed > 0 ? request.speed / own_speed : 1;
  const double share = left * advantage / (thieves_ * advantage + 1);

  const int host = runtime_.hosts.host_of_rank[request.sender];
  std::vector<int> given;
  double given_weight = 0;
  for (std::size_t place = queue_.size(); place-- > 0 && given.size() < most_stolen_splits;) {
    const int split = queue_[place];
    if (!files_->is_readable_on(split, host)) continue;
    const std::uint64_t size = weight(split);
    // One split goes even if it is more than the share, provided that the thief would finish it sooner.
    const auto amount = static_cast<double>(size);
    if (given.empty() ? amount >= left * advantage : given_weight + amount / 2 > share) break;
    given.push_back(split);
    given_weight += amount;
    queued_weight_ -= size;
    queue_.erase(queue_.begin() + static_cast<std::ptrdiff_t>(place));
  }
  std::ranges::reverse(given);
  return given;
}

void each_partition(Node& node, bool steals, FunctionRef<void(int)> visit) {
  SplitQueue queue(node, node.own_partitions(), steals);
  while (const std::optional<int> partition = queue.next()) visit(*partition);
  queue.finish();
}

}  // namespace fanin::detail
