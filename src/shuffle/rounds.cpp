#include "shuffle/rounds.hpp"

#include <algorithm>
#include <numeric>

#include "fanin/detail/codec/stream.hpp"

// What one rank has for another is a stream of frames, each a header and a block. Rounds cut the streams
// at any byte, so no record is too large, and no pair of ranks too busy, for a bounded round.

namespace fanin::detail {
namespace {

struct FrameHeader {
  std::uint32_t list;
  int source;  ///< The rank that wrote the block, which need not be the sender.
  BlockStore::Shape shape;
};

class Outgoing {
 public:
  void add(std::size_t list, std::size_t block, int source, BlockStore::Shape shape) {
    frames_.push_back({{static_cast<std::uint32_t>(list), source, shape}, block});
    bytes_ += sizeof(FrameHeader) + shape.transfer_bytes();
  }
  std::uint64_t bytes() const { return bytes_; }

  /// Copies the stream's next `size` bytes.
  void take(BlockStore& store, char* into, std::size_t size) {
    while (size > 0) {
      const auto& [header, block] = frames_[next_];
      const std::uint64_t frame_bytes = sizeof header + header.shape.transfer_bytes();
      const bool in_header = done_ < sizeof header;
      const std::size_t part = std::min(size, (in_header ? sizeof header : frame_bytes) - done_);
      if (in_header) {
        std::memcpy(into, reinterpret_cast<const char*>(&header) + done_, part);
      } else {
        store.send_part(header.list, block, header.shape, done_ - sizeof header, into, part);
      }
      into += part;
      size -= part;
      done_ = (done_ + part) % frame_bytes;
      next_ += done_ == 0;
    }
  }

 private:
  struct Frame {
    FrameHeader header;
    std::size_t block;
  };
  std::vector<Frame> frames_;
  std::uint64_t bytes_ = 0;
  std::size_t next_ = 0;
  std::uint64_t done_ = 0;
};

class Incoming {
 public:
  void give(BlockStore& store, std::string_view bytes) {
    while (!bytes.empty()) {
      const std::size_t wanted = header_ ? header_->shape.transfer_bytes() : sizeof(FrameHeader);
      std::string_view piece = bytes.substr(0, wanted - partial_.size());
      bytes.remove_prefix(piece.size());
      if (piece.size() < wanted) {
        partial_.room(wanted - partial_.size());
        partial_.append(piece);
        if (partial_.size() < wanted) return;
        piece = partial_.view();
      }
      if (header_) {
        store.receive(header_->list, header_->source, header_->shape, piece);
        header_.reset();
      } else {
        header_ = load<FrameHeader>(piece.data());
      }
      if (!partial_.empty()) partial_ = ByteBuffer();
    }
  }

 private:
  std::optional<FrameHeader> header_;
  ByteBuffer partial_;  ///< A header or block that the last round cut.
};

/// Every stream is spread evenly over all rounds, so each round is as balanced as the whole.
std::size_t share_of_round(std::span<const std::uint64_t> totals, std::uint64_t round, std::uint64_t rounds,
                           std::vector<int>& sizes) {
  for (std::size_t rank = 0; rank < totals.size(); ++rank) {
    sizes[rank] = static_cast<int>(slice_start(totals[rank], round + 1, rounds) -
                                   slice_start(totals[rank], round, rounds));
  }
  return std::accumulate(sizes.begin(), sizes.end(), std::size_t{0});
}

/// Returns the bytes for each peer, and adds them to the metrics.
std::vector<std::uint64_t> count_outgoing(Runtime& runtime, const RankGroup* within,
                                          std::span<const Outgoing> outgoing) {
  StageMetrics& stage = runtime.recorder.stage();
  const std::vector<int>& host_of = runtime.hosts.host_of_rank;
  std::vector<std::uint64_t> totals;
  for (int peer = 0; peer < std::ssize(outgoing); ++peer) {
    const int rank = within != nullptr ? within->members()[peer] : peer;
    const std::uint64_t bytes = totals.emplace_back(outgoing[peer].bytes());
    if (runtime.recorder.keeps_traffic && bytes > 0) stage.bytes_to_rank[rank] += bytes;
    if (host_of[rank] != host_of[runtime.comm.rank()]) stage.bytes_to_other_hosts += bytes;
  }
  return totals;
}

}  // namespace

void move_lists(Runtime& runtime, const RankGroup* within, BlockStore& store, PeerOfList peer_of) {
  Communicator& comm = runtime.comm;
  const std::size_t peers = within != nullptr ? within->members().size() : comm.size();
  std::vector<Outgoing> outgoing(peers);
  std::vector<bool> leaves(store.lists());
  for (std::size_t list = 0; list < store.lists(); ++list) {
    const auto shapes = store.shapes(list);
    const std::optional<int> peer = shapes.empty() ? std::nullopt : peer_of(list);
    leaves[list] = peer && (within != nullptr ? within->members()[*peer] : *peer) != comm.rank();
    for (std::size_t block = 0; leaves[list] && block < shapes.size(); ++block)
      outgoing[*peer].add(list, block, store.source(list, block, comm.rank()), shapes[block]);
  }
  const std::vector<std::uint64_t> send_totals = count_outgoing(runtime, within, outgoing);
  const std::vector<std::uint64_t> receive_totals = comm.all_to_all(send_totals, within);
  const auto sent = std::accumulate(send_totals.begin(), send_totals.end(), std::uint64_t{0});
  const auto received = std::accumulate(receive_totals.begin(), receive_totals.end(), std::uint64_t{0});
  const std::size_t limit =
      std::min(*runtime.options.round_bytes, within != nullptr ? usual_round_bytes(peers) : SIZE_MAX);
  const std::uint64_t rounds = comm.max((std::max(sent, received) + limit - 1) / limit);

  std::vector<Incoming> incoming(peers);
  std::vector<int> send_sizes(peers);
  std::vector<int> receive_sizes(peers);
  ByteBuffer send_buffer;
  ByteBuffer receive_buffer;
  Charge charge(runtime.memory);
  for (std::uint64_t round = 0; round < rounds; ++round) {
    send_buffer.clear();
    send_buffer.room(share_of_round(send_totals, round, rounds, send_sizes));
    receive_buffer.resize(share_of_round(receive_totals, round, rounds, receive_sizes));
    charge.set(send_buffer.capacity() + receive_buffer.capacity());
    for (std::size_t peer = 0; peer < peers; ++peer)
      outgoing[peer].take(store, send_buffer.extend(send_sizes[peer]), send_sizes[peer]);
    comm.all_to_all(send_buffer.data(), send_sizes, receive_buffer.data(), receive_sizes, within);
    ByteReader arrived(receive_buffer.view());
    for (std::size_t peer = 0; peer < peers; ++peer)
      incoming[peer].give(store, std::string_view(arrived.take(receive_sizes[peer]), receive_sizes[peer]));
  }

  for (std::size_t list = 0; rounds > 0 && list < store.lists(); ++list)
    leaves[list] ? store.clear(list) : store.order_by_source(list, comm.rank());
  StageMetrics& stage = runtime.recorder.stage();
  stage.rounds += rounds;
  stage.bytes_sent += sent;
  stage.bytes_received += received;
}

}  // namespace fanin::detail
