#include "comm/pass.hpp"

#include <algorithm>

#include "comm/mailbox.hpp"
#include "fanin/detail/comm/runtime.hpp"

namespace fanin::detail {

struct Pass::Inbox {
  Head head;
  std::optional<Mailbox::Receive> receive;
};

Pass::Pass(Communicator& comm, const Step& step, std::size_t head_bytes)
    : comm_(comm),
      mailbox_(*comm.mailbox_),
      signature_(comm.begin_step(step)),
      head_bytes_(sizeof signature_ + head_bytes),
      window_(std::max<std::size_t>((256 << 10) / head_bytes_, 2)) {
  mailbox_.exchange_claims();
}

Pass::~Pass() = default;

Outboxes* Pass::outboxes(Communicator& comm, const Hosts& hosts) {
  if (std::ssize(hosts.names) == comm.size() || comm.message_bytes_ < Outboxes::half_bytes) return nullptr;
  std::optional<Outboxes>& outboxes = comm.mailbox_->outboxes;
  if (!outboxes) outboxes.emplace(comm, hosts);
  return &*outboxes;
}

void Pass::send_head(int to, int tag, std::string_view first, std::string_view second) {
  outgoing_.clear();
  store(outgoing_.room(sizeof signature_ + first.size() + second.size()), signature_);
  outgoing_.resize(sizeof signature_);
  outgoing_.append(first);
  outgoing_.append(second);
  mailbox_.send_in_step(to, tag, outgoing_.view());
}

void Pass::expect_head(int from, int tag) {
  expected_.push_back({from == any_rank ? MPI_ANY_SOURCE : from, tag});
  post_receives();
}

// One inbox is left out, because the caller may still be reading it.
void Pass::post_receives() {
  for (; posted_ < std::min(expected_.size(), taken_ + window_ - 1); ++posted_) {
    if (posted_ < window_) inboxes_.push_back(std::make_unique<Inbox>());
    Inbox& inbox = *inboxes_[posted_ % window_];
    inbox.head.buffer.resize(head_bytes_);
    inbox.receive.emplace(mailbox_, expected_[posted_].rank, expected_[posted_].tag,
                          std::span(inbox.head.buffer.data(), head_bytes_));
  }
}

Pass::Head& Pass::next_head() {
  Inbox& inbox = *inboxes_[taken_++ % window_];
  post_receives();
  {
    const PhaseTimer timer(comm_.recorder_, Phase::waiting);
    inbox.head.buffer.resize(inbox.receive->wait());
  }
  if (load<std::uint64_t>(inbox.head.buffer.data()) != signature_) comm_.diverge();
  inbox.head.from = inbox.receive->source();
  return inbox.head;
}

void Pass::send_body(int to, int tag, std::string_view bytes, const std::shared_ptr<const void>& owner) {
  for (std::size_t done = 0; done < bytes.size(); done += comm_.message_bytes_)
    mailbox_.send_in_step(to, tag, bytes.substr(done, comm_.message_bytes_), owner);
}

std::size_t Pass::receive_body(int from, int tag, std::span<char> into) {
  const PhaseTimer timer(comm_.recorder_, Phase::waiting);
  std::size_t size = 0;
  for (std::size_t done = 0; done < into.size(); done += comm_.message_bytes_)
    size +=
        mailbox_.receive(from, tag, into.subspan(done, std::min(comm_.message_bytes_, into.size() - done)));
  return size;
}

void Pass::finish_sends() {
  const PhaseTimer timer(comm_.recorder_, Phase::waiting);
  mailbox_.finish_step_sends();
}

void Pass::finish() { comm_.end_step(); }

}  // namespace fanin::detail
