// `Communicator`'s all-to-all steps and its messages. Nothing that can fail stands between a vote and its
// blocking MPI call.

#include <algorithm>
#include <array>
#include <numeric>

#include "comm/mailbox.hpp"
#include "fanin/detail/comm/communicator.hpp"

namespace fanin::detail {
namespace {

/// A message of unknown size starts with a head: its size, then all of it if it is short.
constexpr std::size_t head_bytes = 4000;

std::vector<int> offsets_of(std::span<const int> sizes) {
  std::vector<int> offsets(sizes.size());
  std::exclusive_scan(sizes.begin(), sizes.end(), offsets.begin(), 0);
  return offsets;
}

}  // namespace

RankGroup Communicator::split(std::vector<int> members) {
  RankGroup group;
  group.members_ = std::move(members);
  group.comm_.reset(new MPI_Comm(MPI_COMM_NULL), [](MPI_Comm* comm) {
    int finalized = 0;
    MPI_Finalized(&finalized);
    if (finalized == 0 && *comm != MPI_COMM_NULL) MPI_Comm_free(comm);
    delete comm;
  });
  const std::vector<int>& ranks = group.members_;
  step("split");
  MPI_Comm_split(comm_, ranks.empty() ? MPI_UNDEFINED : ranks.front(),
                 static_cast<int>(std::ranges::find(ranks, rank_) - ranks.begin()), group.comm_.get());
  return group;
}

std::vector<std::uint64_t> Communicator::all_to_all(std::span<const std::uint64_t> values,
                                                    const RankGroup* within) {
  std::vector<std::uint64_t> received(values.size());
  step("all-to-all");
  if (MPI_Comm comm = within != nullptr ? *within->comm_ : comm_; comm != MPI_COMM_NULL)
    MPI_Alltoall(values.data(), 1, MPI_UINT64_T, received.data(), 1, MPI_UINT64_T, comm);
  return received;
}

void Communicator::all_to_all(const char* send, std::span<const int> send_bytes, char* receive,
                              std::span<const int> receive_bytes, const RankGroup* within) {
  const std::vector<int> send_offsets = offsets_of(send_bytes);
  const std::vector<int> receive_offsets = offsets_of(receive_bytes);
  step("shuffle");
  if (MPI_Comm comm = within != nullptr ? *within->comm_ : comm_; comm != MPI_COMM_NULL) {
    MPI_Alltoallv(send, send_bytes.data(), send_offsets.data(), MPI_BYTE, receive, receive_bytes.data(),
                  receive_offsets.data(), MPI_BYTE, comm);
  }
}

void Communicator::send(int to, int tag, std::string_view bytes, const std::shared_ptr<const void>& owner) {
  const bool whole = sizeof(std::uint64_t) + bytes.size() <= head_bytes;
  const auto head = std::make_shared<ByteBuffer>();
  store<std::uint64_t>(head->extend(sizeof(std::uint64_t)), bytes.size());
  if (whole) head->append(bytes);
  mailbox_->send(to, tag, head->view(), head);
  for (std::size_t done = 0; !whole && done < bytes.size(); done += message_bytes_) {
    mailbox_->send(to, tag, bytes.substr(done, message_bytes_), owner);
  }
}

void Communicator::send(int to, int tag, ByteBuffer bytes) {
  const auto owner = std::make_shared<const ByteBuffer>(std::move(bytes));
  send(to, tag, owner->view(), owner);
}

void Communicator::receive(int from, int tag, FunctionRef<char*(std::size_t)> make_room) {
  const PhaseTimer timer(recorder_, Phase::waiting);
  check_flags();
  std::array<char, head_bytes> head;
  const std::size_t in_head = mailbox_->receive(from, tag, head) - sizeof(std::uint64_t);
  const auto size = load<std::uint64_t>(head.data());
  char* into = make_room(size);
  std::copy_n(head.data() + sizeof size, in_head, into);
  for (std::size_t done = in_head; done < size; done += message_bytes_) {
    mailbox_->receive(from, tag, {into + done, std::min(message_bytes_, size - done)});
  }
}

bool Communicator::has_message(int from, int tag) {
  int found = 0;
  MPI_Iprobe(from, tag, comm_, &found, MPI_STATUS_IGNORE);
  return found != 0;
}

ByteBuffer Communicator::receive(int from, int tag) {
  ByteBuffer bytes;
  receive(from, tag, [&](std::size_t size) { return bytes.extend(size); });
  return bytes;
}

void Communicator::receive(int from, int tag, std::span<char> into) {
  receive(from, tag, [&](std::size_t size) {
    if (size != into.size()) throw Error("a message from another rank does not have the expected size");
    return into.data();
  });
}

void Communicator::finish_sends(std::size_t pending) {
  const PhaseTimer timer(recorder_, Phase::waiting);
  mailbox_->finish_sends(pending);
}

void Communicator::limit_message_bytes(std::size_t bytes) {
  message_bytes_ = std::min(message_bytes_, bytes);
}

}  // namespace fanin::detail
