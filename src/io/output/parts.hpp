#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "fanin/detail/base/function_ref.hpp"
#include "fanin/detail/comm/communicator.hpp"
#include "io/output/shared_file.hpp"

namespace fanin::io::output {

/// A result moves in pieces of about this size.
inline constexpr std::size_t piece_bytes = 1 << 20;

/// Writes a piece of a result, and has the disk start on it.
void write_piece(const detail::File& file, std::uint64_t offset, std::string_view bytes);

/// Writes `units` from `offset` on, piece by piece. `fill` supplies the next ones.
void write_units(detail::Communicator& comm, const detail::File& file, std::uint64_t offset,
                 std::uint64_t units, std::size_t unit_bytes,
                 detail::FunctionRef<void(char* into, std::size_t units)> fill);

/// Sizes are in units of the caller's choice: bytes of text, or rows of a dataset.
struct Part {
  std::int64_t number;
  std::uint64_t size;
};

/// This rank's parts of a result.
class Parts {
 public:
  void add(std::int64_t number, std::uint64_t size);
  const std::vector<Part>& list() const { return parts_; }
  /// The files that this rank writes into a folder. If no rank has a part, rank 0 gets an empty one, which
  /// tells readers the columns. Collective.
  std::vector<Part> files(detail::Communicator& comm) const;

 private:
  std::vector<Part> parts_;
};

/// Where the parts of all ranks lie in a result.
class Arrangement {
 public:
  /// Collective.
  Arrangement(detail::Communicator& comm, const Parts& own);

  std::uint64_t size() const { return size_; }
  /// The size of each stretch of this rank's parts that has no other rank's between them.
  std::vector<std::uint64_t> own_runs() const;

  /// Moves the result in bounded pieces. `fill` supplies this rank's next units. `put` writes them: on the
  /// same rank, or with `to_first_rank` on rank 0 and in order, which makes the call collective.
  void deliver(std::size_t unit_bytes, bool to_first_rank,
               detail::FunctionRef<void(char* into, std::size_t units)> fill,
               detail::FunctionRef<void(std::uint64_t first_unit, std::string_view bytes)> put) const;
  /// Delivers the result into a file, from `offset` on. Collective.
  void write(const SharedFile::Access& access, std::uint64_t offset, std::size_t unit_bytes,
             detail::FunctionRef<void(char* into, std::size_t units)> fill) const;

 private:
  /// Adjacent parts of one rank.
  struct Run {
    int owner;
    std::uint64_t begin;
    std::uint64_t end;
  };

  detail::Communicator& comm_;
  std::vector<Run> runs_;
  std::uint64_t size_ = 0;
};

}  // namespace fanin::io::output
