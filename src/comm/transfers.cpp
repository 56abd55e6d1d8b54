// The steps of `Communicator` that move data. Nothing that can fail stands between a vote and its collective.

#include <algorithm>
#include <array>
#include <numeric>

#include "comm/mailbox.hpp"
#include "fanin/detail/comm/communicator.hpp"

namespace fanin::detail {
namespace {

/// A message of unknown size starts with a head: its size, then all of it if it is short.
constexpr std::size_t head_bytes = 4000;
constexpr int gather_tag = 31000;

std::vector<int> offsets_of(std::span<const int> sizes) {
  std::vector<int> offsets(sizes.size());
  std::exclusive_scan(sizes.begin(), sizes.end(), offsets.begin(), 0);
  return offsets;
}

}  // namespace

void Communicator::barrier() { step("barrier"); }

std::uint64_t Communicator::max(std::uint64_t value) { return step("max", value); }

std::uint64_t Communicator::min(std::uint64_t value) { return ~step("min", ~value); }

bool Communicator::any(bool holds) { return step("any", holds ? 1 : 0) != 0; }

std::uint64_t Communicator::sum(std::uint64_t value) {
  sum(std::span(&value, 1));
  return value;
}

void Communicator::sum(std::span<std::uint64_t> values) {
  step("sum");
  MPI_Allreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), MPI_UINT64_T, MPI_SUM, comm_);
}

void Communicator::broadcast(ByteBuffer& bytes, int root) {
  bytes.resize(step("broadcast", rank_ == root ? bytes.size() : 0));
  step("broadcast");
  for (std::size_t done = 0; done < bytes.size(); done += message_bytes_) {
    MPI_Bcast(bytes.data() + done, static_cast<int>(std::min(message_bytes_, bytes.size() - done)), MPI_BYTE,
              root, comm_);
  }
}

std::vector<ByteBuffer> Communicator::all_gather(std::string_view bytes) {
  std::vector<ByteBuffer> parts(size_);
  std::vector<int> sizes(size_);
  if (step("all-gather", bytes.size()) > message_bytes_ / size_) {
    parts[rank_].append(bytes);
    for (int root = 0; root < size_; ++root) broadcast(parts[root], root);
    return parts;
  }
  const int size = static_cast<int>(bytes.size());
  MPI_Allgather(&size, 1, MPI_INT, sizes.data(), 1, MPI_INT, comm_);
  const std::vector<int> offsets = offsets_of(sizes);
  ByteBuffer all;
  all.resize(offsets.back() + sizes.back());
  step("all-gather");
  MPI_Allgatherv(bytes.data(), size, MPI_BYTE, all.data(), sizes.data(), offsets.data(), MPI_BYTE, comm_);
  for (int rank = 0; rank < size_; ++rank) parts[rank].append(all.view().substr(offsets[rank], sizes[rank]));
  return parts;
}

std::vector<ByteBuffer> Communicator::gather(std::string_view bytes, int root) {
  step("gather");
  std::vector<ByteBuffer> parts;
  if (rank_ != root) send(root, gather_tag, ByteBuffer(bytes));
  for (int rank = 0; rank_ == root && rank < size_; ++rank) {
    parts.push_back(rank == root ? ByteBuffer(bytes) : receive(rank, gather_tag));
  }
  finish_sends();
  return parts;
}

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
