#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "fanin/error.hpp"

namespace fanin::io {

/// Indices into `Hosts::names`, in rising order. Empty stands for all hosts.
using HostSet = std::vector<int>;

/// They go to the server and to other ranks, and nowhere else.
struct Credentials {
  std::string user;
  std::string token;

  template <class Archive>
  void serialize(Archive& archive, unsigned /*version*/) {
    archive& user& token;
  }
};

struct Block {
  std::uint64_t end = 0;
  std::vector<std::string> hosts;

  template <class Archive>
  void serialize(Archive& archive, unsigned /*version*/) {
    archive& end& hosts;
  }
};

/// Where HDFS stores a file.
struct BlockMap {
  std::vector<Block> blocks;
  bool is_being_written = false;  ///< Its listed size may then lack much of its last block.

  template <class Archive>
  void serialize(Archive& archive, unsigned /*version*/) {
    archive& blocks& is_being_written;
  }
};

struct RemoteFile {
  Credentials credentials;
  BlockMap map;

  template <class Archive>
  void serialize(Archive& archive, unsigned /*version*/) {
    archive& credentials& map;
  }
};

struct InputFile {
  std::string path;        ///< "-" is standard input. That of a remote file is a URL without credentials.
  std::uint64_t size = 0;  ///< 0 for a stream.
  std::int64_t modified_ns = 0;
  bool stream = false;  ///< Standard input or a pipe: rank 0 reads it, once.
  HostSet hosts;        ///< Those that have it. Files with equal sets are next to each other in a listing.
  std::optional<std::uint64_t> stamp;  ///< `FileStatus::stamp` when it was listed, of this host's copy.
  std::optional<RemoteFile> remote;
  std::uint64_t inode = 0;  ///< When it was listed. 0 if that is unknown, or if the path is a symbolic link.

  template <class Archive>
  void serialize(Archive& archive, unsigned /*version*/) {
    archive& path& size& modified_ns& stream& hosts& stamp& remote& inode;
  }
};

/// What stat(2) says.
struct FileStatus {
  bool is_regular;
  bool is_folder;
  std::uint64_t device;
  std::uint64_t inode;
  std::uint64_t size;
  std::int64_t modified_ns;
  std::int64_t changed_ns;
  bool is_link;

  /// Changes when the file is written or replaced, even if its size and its mtime are put back.
  std::uint64_t stamp() const;
  InputFile as_input(const std::string& path) const { return {path, size, modified_ns, false, {}, stamp()}; }
};

enum class Links { followed, not_followed };

/// Throws if the file cannot be reached.
FileStatus status_of(const std::string& path, Links links = Links::followed);

/// Throws if a file has been modified, replaced or removed since it was listed. Call it after reading, and
/// before committing any result, because other ranks may have read an earlier version. A remote file is
/// checked only by its `InputReader`.
void require_unchanged(const InputFile& file);
Error changed_while_read(const InputFile& file);

}  // namespace fanin::io
