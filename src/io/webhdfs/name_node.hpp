#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/webhdfs/client.hpp"

// What a name node tells of files. Each call makes one attempt, and throws a `Failure`.

namespace fanin::io::webhdfs {

struct Entry {
  enum class Type { file, folder, other };

  std::string name;  ///< In a listing.
  Type type = Type::other;
  std::uint64_t size = 0;
  std::uint64_t block_bytes = 0;
  std::uint64_t modified_ms = 0;
  std::uint64_t id = 0;

  /// Changes when the file is appended to, truncated or replaced.
  std::uint64_t stamp() const;
};

/// Nothing if it is not there.
std::optional<Entry> entry_at(Client& client, const std::string& path);

struct ListingPage {
  std::vector<Entry> entries;
  bool is_last = true;
};
/// Some of a folder's entries, from the one after the name `after` on.
ListingPage list_folder(Client& client, const std::string& path, const std::string& after);

struct Replica {
  std::string host;
  std::vector<std::string> web_servers;  ///< The names by which a redirect may call its data node.
  std::string data_node;                 ///< The name by which the name node knows it.
};
struct LocatedBlock {
  std::uint64_t end = 0;
  std::vector<Replica> replicas;
};
struct LocatedBlocks {
  std::vector<LocatedBlock> blocks;
  bool is_being_written = false;
};
/// The blocks that hold a range of a file. Empty if the server refuses the request.
LocatedBlocks locate(Client& client, const std::string& path, std::uint64_t offset, std::uint64_t length);

}  // namespace fanin::io::webhdfs
