#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "fanin/detail/base/block_store.hpp"
#include "fanin/detail/base/file.hpp"
#include "io/output/shared_file.hpp"

// The one file format of all checkpoints. docs/checkpoints.md describes it.

namespace fanin::io {

inline constexpr std::uint64_t checkpoint_version = 2;

/// What a checkpoint file says about itself.
struct CheckpointHeader {
  /// Adjacent blocks of one list.
  struct Extent {
    std::uint64_t list;
    std::uint64_t bytes;
  };

  std::string kind;
  std::uint64_t fingerprint = 0;  ///< Of the inputs and the query.
  std::string state;              ///< Encoded by whoever writes this kind.
  std::vector<Extent> extents;    ///< In the order in which they lie in the file.
  /// Random, in a file that several ranks share. It tells the file from one that has replaced it.
  std::uint64_t token = 0;
};

/// Blocks of a store that are to be saved: those of one list, from `first_block` on.
struct ListToSave {
  detail::BlockStore* store;
  std::size_t list;
  std::size_t first_block;
  std::uint64_t saved_as;  ///< The list's number in the file.
};

/// All of a checkpoint file but its blocks.
struct CheckpointLayout {
  FileLayout file;
  std::uint64_t blocks_offset = 0;
};

std::uint64_t stored_bytes(const std::vector<CheckpointHeader::Extent>& extents);

/// Writes a file of this rank's own, and returns its size. It is whole or absent, and replaces an older one.
std::uint64_t save_checkpoint(const std::string& path, CheckpointHeader header,
                              const std::vector<ListToSave>& lists = {});
/// Adds a further save to such a file, whose size is `end`, and returns the new size. The save too is whole
/// or absent.
std::uint64_t append_checkpoint(const std::string& path, std::uint64_t end, const std::string& state,
                                const std::vector<ListToSave>& lists);
/// Writes one file with the lists of all ranks, which must all see its folder. Returns its token. Collective.
std::uint64_t save_shared_checkpoint(detail::Communicator& comm, const SharedFile& file,
                                     CheckpointHeader header, const std::vector<ListToSave>& lists);

/// Thrown for a file that does not read back as it was written.
struct DamagedCheckpoint : Error {
  explicit DamagedCheckpoint(const std::string& path);
};

/// Reads the saves of a file in turn.
class CheckpointReader {
 public:
  /// Gets a block that has passed its checksum. It is padded and aligned, and lasts until the next read.
  using Visit = detail::FunctionRef<void(std::uint64_t list, std::string_view block)>;

  /// Checks the header. A format of a later release is an error, but no damage.
  explicit CheckpointReader(const std::string& path);

  /// With the state and the extents of the current save.
  const CheckpointHeader& header() const { return header_; }
  /// Throws unless the file is of this kind and for this job.
  void expect(const std::string& kind, std::optional<std::uint64_t> fingerprint,
              const std::string& cure) const;
  /// Throws unless this is the file with that token.
  void expect_token(std::uint64_t token) const;

  void read_extent(std::size_t index, Visit visit);
  /// Reads all extents of the current save.
  void read_save(Visit visit);
  /// Moves on to the next save, if there is a whole one.
  bool next_save();
  /// The offset at which the next save would start.
  std::uint64_t end_of_save() const { return end_of_save_; }

 private:
  void place_extents(std::uint64_t offset);
  std::string_view read(std::uint64_t offset, std::size_t bytes);

  std::string path_;
  detail::File file_;
  std::uint64_t version_ = 0;
  std::uint64_t end_of_save_ = 0;
  CheckpointHeader header_;
  std::vector<std::uint64_t> offsets_;  ///< Of each extent, and then of their end.
  detail::LargeVector<char> buffer_;
};

/// Tells the user, on standard error, that a damaged file is not used.
void warn_of(const DamagedCheckpoint& damage);

}  // namespace fanin::io
