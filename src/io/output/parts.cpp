#include "io/output/parts.hpp"

#include <fcntl.h>

#include <algorithm>
#include <tuple>

namespace fanin::io::output {
namespace {

/// Has the disk start on a large piece now, so that the final sync has little left to wait for. The pages of
/// earlier pieces that are on disk by now are freed for the next ones: a large result then does not crowd
/// the input out of the page cache, and needs no fresh memory.
void stream_out(const detail::File& file, off_t offset, off_t bytes) {
  constexpr off_t large_piece = 512 << 10;
  constexpr off_t kept_bytes = 32 << 20;
  if (bytes < large_piece) return;
  sync_file_range(file.descriptor(), offset, bytes, SYNC_FILE_RANGE_WRITE);
  if (offset >= kept_bytes)
    posix_fadvise(file.descriptor(), offset - kept_bytes, 4 * bytes, POSIX_FADV_DONTNEED);
}

std::uint64_t units_per_piece(std::size_t unit_bytes) {
  return std::max<std::size_t>(1, piece_bytes / unit_bytes);
}

}  // namespace

void write_piece(const detail::File& file, std::uint64_t offset, std::string_view bytes) {
  file.write_at(offset, bytes);
  stream_out(file, static_cast<off_t>(offset), std::ssize(bytes));
}

void write_units(detail::Communicator& comm, const detail::File& file, std::uint64_t offset,
                 std::uint64_t units, std::size_t unit_bytes,
                 detail::FunctionRef<void(char*, std::size_t)> fill) {
  detail::ByteBuffer piece;
  for (std::uint64_t at = 0; at < units; at += units_per_piece(unit_bytes)) {
    comm.check();
    const std::size_t count = std::min(units_per_piece(unit_bytes), units - at);
    piece.resize(count * unit_bytes);
    fill(piece.data(), count);
    write_piece(file, offset + at * unit_bytes, piece.view());
  }
}

std::vector<Part> Parts::files(detail::Communicator& comm) const {
  return !comm.any(!parts_.empty()) && comm.rank() == 0 ? std::vector{Part{0, 0}} : parts_;
}

void Parts::add(std::int64_t number, std::uint64_t size) {
  if (!parts_.empty() && number < parts_.back().number) {
    throw Error("the parts of a result must be written in rising order");
  }
  if (parts_.empty() || number != parts_.back().number) parts_.push_back({number, 0});
  parts_.back().size += size;
}

Arrangement::Arrangement(detail::Communicator& comm, const Parts& own) : comm_(comm) {
  const auto lists =
      comm.all_gather({reinterpret_cast<const char*>(own.list().data()), own.list().size() * sizeof(Part)});
  std::vector<std::tuple<std::int64_t, int, std::uint64_t>> parts;
  for (int rank = 0; rank < comm.size(); ++rank) {
    for (std::size_t at = 0; at < lists[rank].size(); at += sizeof(Part)) {
      const auto part = detail::load<Part>(lists[rank].data() + at);
      if (part.size != 0) parts.emplace_back(part.number, rank, part.size);
    }
  }
  std::ranges::sort(parts);
  for (const auto& [number, owner, size] : parts) {
    if (runs_.empty() || runs_.back().owner != owner) runs_.push_back({owner, size_, size_});
    size_ += size;
    runs_.back().end = size_;
  }
}

std::vector<std::uint64_t> Arrangement::own_runs() const {
  std::vector<std::uint64_t> sizes;
  for (const Run& run : runs_) {
    if (run.owner == comm_.rank()) sizes.push_back(run.end - run.begin);
  }
  return sizes;
}

void Arrangement::deliver(std::size_t unit_bytes, bool to_first_rank,
                          detail::FunctionRef<void(char*, std::size_t)> fill,
                          detail::FunctionRef<void(std::uint64_t, std::string_view)> put) const {
  constexpr int tag = 0;
  const std::uint64_t piece_units = units_per_piece(unit_bytes);
  if (to_first_rank) comm_.barrier();

  detail::ByteBuffer piece;
  for (const Run& run : runs_) {
    const int writer = to_first_rank ? 0 : run.owner;
    const bool owns = comm_.rank() == run.owner;
    const bool writes = comm_.rank() == writer;
    for (std::uint64_t at = run.begin; at < run.end && (owns || writes); at += piece_units) {
      comm_.check();
      const std::size_t units = std::min(piece_units, run.end - at);
      piece.resize(units * unit_bytes);
      if (owns) fill(piece.data(), units);
      // The writer asks for each piece, so that messages from many ranks never pile up there.
      if (!writes) {
        comm_.receive(writer, tag);
        comm_.send(writer, tag, std::exchange(piece, {}));
        continue;
      }
      if (!owns) {
        comm_.send(run.owner, tag, detail::ByteBuffer("?"));
        comm_.receive(run.owner, tag, {piece.data(), piece.size()});
      }
      put(at, piece.view());
    }
  }
  if (to_first_rank) comm_.finish_sends();
}

void Arrangement::write(const SharedFile::Access& access, std::uint64_t offset, std::size_t unit_bytes,
                        detail::FunctionRef<void(char*, std::size_t)> fill) const {
  deliver(unit_bytes, !access.all_ranks, fill, [&](std::uint64_t first_unit, std::string_view bytes) {
    write_piece(*access.file, offset + first_unit * unit_bytes, bytes);
  });
}

}  // namespace fanin::io::output
