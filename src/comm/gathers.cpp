// The steps of `Communicator` that collect or spread byte strings. Nothing that can fail stands between a
// vote and its blocking MPI call.

#include <algorithm>
#include <numeric>

#include "fanin/detail/codec/stream.hpp"
#include "fanin/detail/comm/communicator.hpp"

namespace fanin::detail {
namespace {

constexpr int gather_tag = 31000;
/// Room of this size is made before the first vote. If all fits into it, no second vote is needed.
constexpr std::size_t ready_bytes = 32 << 10;
/// An all-gather goes in rounds of this size, which bounds its buffer.
constexpr std::size_t all_gather_round_bytes = 64 << 20;
/// Ranks forward each other's parts only while all parts together stay below this.
constexpr std::size_t most_forwarded_bytes = 16 << 20;
constexpr int gather_fan_in = 8;

void append_sized(ByteBuffer& out, std::string_view bytes) {
  store<std::uint64_t>(out.extend(sizeof(std::uint64_t)), bytes.size());
  out.append(bytes);
}

std::string_view sized_at(const char* start) {
  return {start + sizeof(std::uint64_t), load<std::uint64_t>(start)};
}

/// Parts climb a tree over the ranks, counted from `root`, so that it gets O(log P) messages.
std::vector<ByteBuffer> gather_along_tree(Communicator& comm, std::string_view bytes, int root) {
  const std::int64_t place = (comm.rank() - root + comm.size()) % comm.size();
  const auto rank_at = [&](std::int64_t other) { return static_cast<int>((other + root) % comm.size()); };
  ByteBuffer held;
  append_sized(held, bytes);
  for (std::int64_t stride = 1; stride < comm.size(); stride *= gather_fan_in) {
    const std::int64_t width = stride * gather_fan_in;
    if (place % width != 0) {
      comm.send(rank_at(place - place % width), gather_tag, std::move(held));
      return {};
    }
    for (std::int64_t child = place + stride; child < std::min<std::int64_t>(place + width, comm.size());
         child += stride)
      comm.receive(rank_at(child), gather_tag, [&](std::size_t size) { return held.extend(size); });
  }
  std::vector<ByteBuffer> parts(comm.size());
  const char* at = held.data();
  for (int other = 0; other < comm.size(); ++other) {
    const std::string_view part = sized_at(at);
    parts[rank_at(other)].append(part);
    at = part.data() + part.size();
  }
  return parts;
}

/// Large parts go straight to `root`, which invites a few senders at a time, so that MPI need not buffer
/// them.
std::vector<ByteBuffer> gather_by_invitation(Communicator& comm, std::string_view bytes, int root) {
  if (comm.rank() != root) {
    comm.receive(root, gather_tag);
    comm.send(root, gather_tag, ByteBuffer(bytes));
    return {};
  }
  std::vector<ByteBuffer> parts;
  for (int rank = 0, invited = 0; rank < comm.size(); ++rank) {
    for (; invited < std::min(rank + gather_fan_in, comm.size()); ++invited) {
      if (invited != root) comm.send(invited, gather_tag, ByteBuffer());
    }
    parts.push_back(rank == root ? ByteBuffer(bytes) : comm.receive(rank, gather_tag));
  }
  return parts;
}

}  // namespace

void Communicator::broadcast(ByteBuffer& bytes, int root) {
  if (rank_ != root) {
    bytes.clear();
    bytes.room(ready_bytes);
  }
  bytes.resize(step("broadcast", bytes.size()));
  if (bytes.size() > ready_bytes) step("broadcast");
  for (std::size_t done = 0; done < bytes.size(); done += message_bytes_) {
    MPI_Bcast(bytes.data() + done, static_cast<int>(std::min(message_bytes_, bytes.size() - done)), MPI_BYTE,
              root, comm_);
  }
}

std::vector<ByteBuffer> Communicator::all_gather(std::string_view bytes) {
  std::vector<ByteBuffer> parts(size_);
  std::vector<std::uint64_t> starts(size_ + 1);
  ByteBuffer buffer;
  buffer.room(ready_bytes);
  const std::size_t slot = sizeof(std::uint64_t) + step("all-gather", bytes.size());
  if (slot * size_ <= ready_bytes) {  // Each part gets a slot of the largest one's size.
    std::fill_n(buffer.data(), slot * size_, 0);
    buffer.resize(slot * rank_);
    append_sized(buffer, bytes);
    MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, buffer.data(), static_cast<int>(slot), MPI_BYTE, comm_);
    for (int rank = 0; rank < size_; ++rank) parts[rank].append(sized_at(buffer.data() + slot * rank));
    return parts;
  }

  // The parts form one stream, of which each round spreads the next piece.
  const std::uint64_t size = bytes.size();
  MPI_Allgather(&size, 1, MPI_UINT64_T, &starts[1], 1, MPI_UINT64_T, comm_);
  for (int rank = 0; rank < size_; ++rank) parts[rank].room(starts[rank + 1]);
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  const std::uint64_t round_bytes = std::min({starts.back(), message_bytes_, all_gather_round_bytes});
  buffer.resize(round_bytes);
  std::vector<int> offsets(size_);
  std::vector<int> sizes(size_);
  for (std::uint64_t begin = 0; begin < starts.back(); begin += round_bytes) {
    const auto offset_of = [&](int rank) {
      return static_cast<int>(std::clamp(starts[rank], begin, begin + round_bytes) - begin);
    };
    for (int rank = 0; rank < size_; ++rank) {
      offsets[rank] = offset_of(rank);
      sizes[rank] = offset_of(rank + 1) - offsets[rank];
    }
    if (begin == 0) step("all-gather");
    MPI_Allgatherv(bytes.data() + parts[rank_].size(), sizes[rank_], MPI_BYTE, buffer.data(), sizes.data(),
                   offsets.data(), MPI_BYTE, comm_);
    for (int rank = 0; rank < size_; ++rank)
      parts[rank].append(buffer.view().substr(offsets[rank], sizes[rank]));
  }
  return parts;
}

std::vector<ByteBuffer> Communicator::gather(std::string_view bytes, int root) {
  const bool small = step("gather", bytes.size()) <= std::min(most_forwarded_bytes / size_, ready_bytes);
  std::vector<ByteBuffer> parts = (small ? gather_along_tree : gather_by_invitation)(*this, bytes, root);
  finish_sends();
  return parts;
}

}  // namespace fanin::detail
