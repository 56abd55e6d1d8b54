#include "comm/mailbox.hpp"

#include <array>

namespace fanin::detail {

Mailbox::Receive::Receive(Mailbox& mailbox, int from, int tag, std::span<char> into) : mailbox_(mailbox) {
  MPI_Irecv(into.data(), static_cast<int>(into.size()), MPI_BYTE, from, tag, mailbox.comm_, &request_);
}

Mailbox::Receive::~Receive() {
  if (request_ != MPI_REQUEST_NULL) mailbox_.received_ += cancel(request_);
}

std::size_t Mailbox::Receive::wait() {
  mailbox_.wait(request_, &status_);
  ++mailbox_.received_;
  int size = 0;
  MPI_Get_count(&status_, MPI_BYTE, &size);
  return size;
}

Mailbox::Mailbox(MPI_Comm comm, std::function<void()> idle) : comm_(comm), idle_(std::move(idle)) {
  MPI_Comm_rank(comm_, &rank_);
  MPI_Comm_size(comm_, &size_);
  listen();
}

Mailbox::~Mailbox() {
  int finalized = 0;
  MPI_Finalized(&finalized);
  if (finalized == 0 && listening_ != MPI_REQUEST_NULL) cancel(listening_);
}

void Mailbox::listen() {
  if (size_ > 1) MPI_Irecv(&heard_, sizeof heard_, MPI_BYTE, MPI_ANY_SOURCE, control_tag, comm_, &listening_);
}

bool Mailbox::cancel(MPI_Request& request) {
  MPI_Status status;
  MPI_Cancel(&request);
  MPI_Wait(&request, &status);
  int cancelled = 0;
  MPI_Test_cancelled(&status, &cancelled);
  return cancelled == 0;
}

void Mailbox::start(Outgoing& message, int to, int tag, std::string_view bytes) {
  std::uint64_t& count = sent_[to];
  if (!message.owner) {
    message.copy.append(bytes);
    bytes = message.copy.view();
  }
  MPI_Isend(bytes.data(), static_cast<int>(bytes.size()), MPI_BYTE, to, tag, comm_, &message.request);
  ++count;
}

void Mailbox::send(int to, int tag, std::string_view bytes, std::shared_ptr<const void> owner) {
  start(outgoing_.emplace_back(Outgoing{.owner = std::move(owner)}), to, tag, bytes);
  for (int done = 1; !outgoing_.empty(); outgoing_.pop_front()) {  // Free what has left, without waiting.
    MPI_Test(&outgoing_.front().request, &done, MPI_STATUS_IGNORE);
    if (done == 0) break;
  }
}

void Mailbox::finish_sends(std::size_t pending) {
  while (outgoing_.size() > pending) {
    // It leaves the queue meanwhile, because what happens during a wait may send, and so tidy the queue.
    Outgoing message = std::move(outgoing_.front());
    outgoing_.pop_front();
    try {
      wait(message.request);
    } catch (...) {
      outgoing_.push_front(std::move(message));
      throw;
    }
  }
}

void Mailbox::flush_sends() {
  for (; !outgoing_.empty(); outgoing_.pop_front()) MPI_Wait(&outgoing_.front().request, MPI_STATUS_IGNORE);
}

void Mailbox::send_claim() {
  if (!std::exchange(owes_claim_, false)) return;
  const Control claim{Control::claim, steps_, *signature_};
  send_in_step((rank_ + 1) % size_, control_tag, {reinterpret_cast<const char*>(&claim), sizeof claim});
}

void Mailbox::send_in_step(int to, int tag, std::string_view bytes, std::shared_ptr<const void> owner) {
  start(step_outgoing_.emplace_back(Outgoing{.owner = std::move(owner)}), to, tag, bytes);
}

void Mailbox::finish_step_sends() {
  send_claim();
  for (Outgoing& message : step_outgoing_) wait(message.request);
  step_outgoing_.clear();
}

void Mailbox::end_step() {
  finish_step_sends();
  for (check_claim(); needs_claim_;) {
    if (notified()) throw Interrupted{};
    MPI_Request none = MPI_REQUEST_NULL;
    wait_for_any(none, MPI_STATUS_IGNORE);
  }
  signature_.reset();
  ++steps_;
  if (std::exchange(notice_waits_, false)) raise_notice();
}

bool Mailbox::wait_for_any(MPI_Request& request, MPI_Status* status) {
  constexpr int tries_between_idling = 256;
  for (int tries = 1;; ++tries) {
    std::array requests{request, listening_};
    int index = 0;
    int done = 0;
    MPI_Testany(2, requests.data(), &index, &done, status);
    request = requests[0];
    listening_ = requests[1];
    if (done != 0 && index == 1) take_control();
    if (done != 0) return index != 1;
    if (tries < tries_between_idling) continue;
    idle_();
    return false;  // It may have dealt with a control message.
  }
}

void Mailbox::wait(MPI_Request& request, MPI_Status* status) {
  send_claim();
  check_claim();
  do {
    if (notified()) throw Interrupted{};
  } while (request != MPI_REQUEST_NULL && !wait_for_any(request, status));
}

void Mailbox::wait_through_notices(MPI_Request& request) {
  while (request != MPI_REQUEST_NULL) wait_for_any(request, MPI_STATUS_IGNORE);
}

void Mailbox::look_for_notice() {
  for (int arrived = 1; arrived != 0 && listening_ != MPI_REQUEST_NULL;) {
    MPI_Test(&listening_, &arrived, MPI_STATUS_IGNORE);
    if (arrived != 0) take_control();
  }
}

void Mailbox::take_control() {
  const Control message = heard_;
  ++received_;
  listen();
  if (message.kind == Control::claim) {
    claim_ = message;
    check_claim();
  } else if (message.steps > steps_) {
    notice_waits_ = true;
  } else {
    raise_notice(message.steps);
  }
}

void Mailbox::check_claim() {
  if (!claim_ || !signature_ || claim_->steps != steps_) return;
  if (claim_->signature == *signature_) {
    needs_claim_ = false;
  } else {
    raise_notice();
  }
  claim_.reset();
}

void Mailbox::raise_notice(std::uint64_t steps) {
  if (notice_ && *notice_ <= steps) return;
  notice_ = steps;
  const Control notice{Control::notice, steps};
  for (int distance = 1; distance < size_; distance *= 2)
    send((rank_ + distance) % size_, control_tag, {reinterpret_cast<const char*>(&notice), sizeof notice},
         {});
}

void Mailbox::reset() {
  if (listening_ != MPI_REQUEST_NULL) received_ += cancel(listening_);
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
  flush_sends();
  for (Outgoing& message : step_outgoing_) MPI_Wait(&message.request, MPI_STATUS_IGNORE);
  step_outgoing_.clear();
  sent_.clear();
  received_ = steps_ = 0;
  signature_.reset();
  notice_.reset();
  claim_.reset();
  notice_waits_ = owes_claim_ = needs_claim_ = false;
  MPI_Barrier(comm_);  // Nobody sends anew while another rank is still discarding.
  listen();
}

}  // namespace fanin::detail
