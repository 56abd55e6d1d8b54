#pragma once

#include <sys/types.h>

#include <cstdint>
#include <filesystem>
#include <string>

#include "fanin/detail/base/file.hpp"

namespace fanin::io {

/// A number that no other job has.
std::uint64_t random_token();

/// A hidden file with a name that no other job has, which is removed when this object goes. It is locked
/// until then, so that other jobs can tell it from one that a killed job has left.
class PartialFile {
 public:
  /// `name` is what messages call the file.
  PartialFile(const std::filesystem::path& folder, mode_t mode, const std::string& name);
  PartialFile(const PartialFile&) = delete;
  PartialFile& operator=(const PartialFile&) = delete;
  ~PartialFile();

  const std::string& path() const { return path_; }
  /// Open for writing.
  const detail::File& file() const { return file_; }

 private:
  std::string path_;
  detail::File file_;
};

/// A hidden folder that is removed, with all in it, when this object goes. A partial file beside it holds the
/// lock for it.
class PartialFolder {
 public:
  PartialFolder(const std::filesystem::path& parent, mode_t mode, const std::string& name);
  PartialFolder(const PartialFolder&) = delete;
  PartialFolder& operator=(const PartialFolder&) = delete;
  ~PartialFolder();

  const std::filesystem::path& path() const { return path_; }

 private:
  PartialFile lock_;
  std::filesystem::path path_;
};

/// Removes the partial files and folders of jobs that have died, as far as it is allowed to. It lists the
/// whole folder.
void remove_abandoned_partial_files(const std::filesystem::path& folder);

}  // namespace fanin::io
