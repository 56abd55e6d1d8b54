#include "fanin/detail/shuffle/exchange.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "fanin/detail/codec/stream.hpp"

// What one rank has for another is a stream of frames, each a header and a block. Rounds cut the streams
// at any byte, so no record is too large, and no pair of ranks too busy, for a bounded round.

namespace fanin::detail {
namespace {

struct FrameHeader {
  std::uint64_t list;
  BlockStore::Shape shape;
};

class Outgoing {
 public:
  void add(std::size_t list, std::size_t block, BlockStore::Shape shape) {
    frames_.push_back({{list, shape}, block});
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
  void give(BlockStore& store, int source, std::string_view bytes) {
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
        store.receive(header_->list, source, header_->shape, piece);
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

}  // namespace

void exchange(Runtime& runtime, BlockStore& store, FunctionRef<int(std::size_t)> owner) {
  Communicator& comm = runtime.comm;
  if (comm.size() == 1) return;
  const PhaseTimer timer(runtime.recorder, Phase::exchanging);
  StageMetrics& stage = runtime.recorder.stage();

  std::vector<Outgoing> outgoing(comm.size());
  for (std::size_t list = 0; list < store.lists(); ++list) {
    const auto shapes = store.shapes(list);
    const int rank = shapes.empty() ? comm.rank() : owner(list);
    for (std::size_t block = 0; block < shapes.size(); ++block) {
      if (rank == comm.rank()) {
        stage.bytes_kept += shapes[block].transfer_bytes();
      } else {
        outgoing[rank].add(list, block, shapes[block]);
      }
    }
  }
  std::vector<std::uint64_t> send_totals;
  for (const Outgoing& stream : outgoing) {
    if (runtime.recorder.keeps_traffic && stream.bytes() > 0)
      stage.bytes_to_rank[static_cast<int>(send_totals.size())] += stream.bytes();
    send_totals.push_back(stream.bytes());
  }
  const std::vector<std::uint64_t> receive_totals = comm.all_to_all(send_totals);
  const auto sent = std::accumulate(send_totals.begin(), send_totals.end(), std::uint64_t{0});
  const auto received = std::accumulate(receive_totals.begin(), receive_totals.end(), std::uint64_t{0});
  const std::size_t round_bytes = *runtime.options.round_bytes;
  const std::uint64_t rounds = comm.max((std::max(sent, received) + round_bytes - 1) / round_bytes);

  std::vector<Incoming> incoming(comm.size());
  std::vector<int> send_sizes(comm.size());
  std::vector<int> receive_sizes(comm.size());
  ByteBuffer send_buffer;
  ByteBuffer receive_buffer;
  Charge charge(runtime.memory);
  for (std::uint64_t round = 0; round < rounds; ++round) {
    send_buffer.clear();
    send_buffer.room(share_of_round(send_totals, round, rounds, send_sizes));
    receive_buffer.resize(share_of_round(receive_totals, round, rounds, receive_sizes));
    charge.set(send_buffer.capacity() + receive_buffer.capacity());
    for (int rank = 0; rank < comm.size(); ++rank) {
      outgoing[rank].take(store, send_buffer.extend(send_sizes[rank]), send_sizes[rank]);
    }
    comm.all_to_all(send_buffer.data(), send_sizes, receive_buffer.data(), receive_sizes);
    ByteReader arrived(receive_buffer.view());
    for (int rank = 0; rank < comm.size(); ++rank) {
      incoming[rank].give(store, rank,
                          std::string_view(arrived.take(receive_sizes[rank]), receive_sizes[rank]));
    }
  }

  for (std::size_t list = 0; rounds > 0 && list < store.lists(); ++list) {
    if (owner(list) == comm.rank()) {
      store.order_by_source(list, comm.rank());
    } else {
      store.clear(list);
    }
  }
  stage.rounds += rounds;
  stage.bytes_sent += sent;
  stage.bytes_received += received;
}

void exchange(Runtime& runtime, Buckets& buckets, const Placement& placement) {
  exchange(runtime, buckets.store(),
           [&](std::size_t list) { return placement.owner(buckets.partition_of_list(list)); });
}

}  // namespace fanin::detail
