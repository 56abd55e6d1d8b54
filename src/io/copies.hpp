#pragma once

#include <cstdint>
#include <span>

#include "io/inputs.hpp"

// Files that have one path on several hosts count once, so they must be equal.

namespace fanin::io {

/// What a host can tell of a file without reading it.
struct FileIdentity {
  std::uint64_t kernel = 0;  ///< Equal on hosts that are containers on one machine.
  std::uint64_t device = 0;
  std::uint64_t inode = 0;
  std::int64_t changed_ns = 0;

  template <class Archive>
  void serialize(Archive& archive, unsigned /*version*/) {
    archive& kernel& device& inode& changed_ns;
  }
};

FileIdentity identity_of(const FileStatus& status);

/// Gives the identity behind a path, or one of zeros if nothing is there. It keeps the last answer, because
/// the many names that a shell makes of a glob lie in one folder.
class IdentityCache {
 public:
  const FileIdentity& operator()(const std::string& path);

 private:
  std::string path_;
  FileIdentity identity_;
};

/// Whether two hosts see one file, rather than a file each.
bool provably_one_file(const FileIdentity& some, const FileIdentity& other);

Error copies_differ(const detail::Hosts& hosts, const std::string& path, int some_host, int other_host);
/// Each host reads the whole of those `files` that it has, and all must agree. Runs inside `collectively`.
void require_equal_copies(detail::Runtime& runtime, std::span<const InputFile> files);

}  // namespace fanin::io
