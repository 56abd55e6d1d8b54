#include "comm/mailbox.hpp"

#include <array>
#include <vector>

#include "fanin/detail/base/bytes.hpp"

namespace fanin::detail {

Mailbox::Mailbox(MPI_Comm comm) : comm_(comm) {
  MPI_Comm_rank(comm_, &rank_);
  MPI_Comm_size(comm_, &size_);
  listen();
}

Mailbox::~Mailbox() {
  int finalized = 0;
  MPI_Finalized(&finalized);
  if (finalized == 0 && notice_ != MPI_REQUEST_NULL) cancel(notice_);
}

void Mailbox::listen() {
  if (size_ > 1) MPI_Irecv(nullptr, 0, MPI_BYTE, MPI_ANY_SOURCE, notice_tag, comm_, &notice_);
}

bool Mailbox::cancel(MPI_Request& request) {
  MPI_Status status;
  MPI_Cancel(&request);
  MPI_Wait(&request, &status);
  int cancelled = 0;
  MPI_Test_cancelled(&status, &cancelled);
  return cancelled == 0;
}

void Mailbox::send(int to, int tag, std::string_view bytes, std::shared_ptr<const void> owner) {
  std::uint64_t& count = sent_[to];
  Outgoing& message = outgoing_.emplace_back(Outgoing{MPI_REQUEST_NULL, std::move(owner)});
  MPI_Isend(bytes.data(), static_cast<int>(bytes.size()), MPI_BYTE, to, tag, comm_, &message.request);
  ++count;
  for (int done = 1; !outgoing_.empty(); outgoing_.pop_front()) {  // Free what has left, without waiting.
    MPI_Test(&outgoing_.front().request, &done, MPI_STATUS_IGNORE);
    if (done == 0) break;
  }
}

std::size_t Mailbox::receive(int from, int tag, std::span<char> into) {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Status status;
  MPI_Irecv(into.data(), static_cast<int>(into.size()), MPI_BYTE, from, tag, comm_, &request);
  if (!wait_unless_notified(request, &status)) {
    received_ += cancel(request);
    throw Interrupted{};
  }
  ++received_;
  int size = 0;
  MPI_Get_count(&status, MPI_BYTE, &size);
  return size;
}

void Mailbox::finish_sends(std::size_t pending) {
  for (; outgoing_.size() > pending; outgoing_.pop_front()) {
    // A notice adds to the queue while this waits, which leaves references to its elements valid.
    if (!wait_unless_notified(outgoing_.front().request)) throw Interrupted{};
  }
}

bool Mailbox::wait_unless_notified(MPI_Request& request, MPI_Status* status) {
  if (notified_) return false;
  if (request == MPI_REQUEST_NULL) return true;
  std::array requests{request, notice_};
  int index = 0;
  MPI_Waitany(2, requests.data(), &index, status);
  request = requests[0];
  notice_ = requests[1];
  if (index == 1) take_notice();
  return index == 0;
}

void Mailbox::look_for_notice() {
  if (notice_ == MPI_REQUEST_NULL) return;
  int arrived = 0;
  MPI_Test(&notice_, &arrived, MPI_STATUS_IGNORE);
  if (arrived != 0) take_notice();
}

void Mailbox::take_notice() {
  ++received_;
  raise_notice();
}

void Mailbox::raise_notice() {
  if (std::exchange(notified_, true)) return;
  for (int distance = 1; distance < size_; distance *= 2)
    send((rank_ + distance) % size_, notice_tag, {}, {});
}

void Mailbox::reset() {
  if (notice_ != MPI_REQUEST_NULL) received_ += cancel(notice_);
  std::vector<std::uint64_t> sent_to(size_);
  for (const auto& [rank, count] : sent_) sent_to[rank] = count;
  std::uint64_t expected = 0;
  MPI_Reduce_scatter_block(sent_to.data(), &expected, 1, MPI_UINT64_T, MPI_SUM, comm_);

  for (ByteBuffer discarded; received_ < expected; ++received_) {
    MPI_Status status;
    MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, comm_, &status);
    int size = 0;
    MPI_Get_count(&status, MPI_BYTE, &size);
    discarded.resize(size);
    MPI_Recv(discarded.data(), size, MPI_BYTE, status.MPI_SOURCE, status.MPI_TAG, comm_, MPI_STATUS_IGNORE);
  }
  for (Outgoing& message : outgoing_) MPI_Wait(&message.request, MPI_STATUS_IGNORE);
  outgoing_.clear();
  sent_.clear();
  received_ = 0;
  notified_ = false;
  MPI_Barrier(comm_);  // Nobody sends anew while another rank is still discarding.
  listen();
}

}  // namespace fanin::detail
