#pragma once

#include <cstdint>
#include <string>

#include "fanin/base/file.hpp"

namespace fanin::io {

/// A file that is whole or absent. It is written as `.NAME.partial`, which gets the file's name in `commit`
/// and is removed otherwise. Local: one rank owns it, though others may open `partial_path`.
class WholeFile {
 public:
  /// Refuses an existing file unless `overwrite` is set. Replaces a partial file that a killed run left.
  WholeFile(const std::string& path, bool overwrite);
  WholeFile(const WholeFile&) = delete;
  WholeFile& operator=(const WholeFile&) = delete;
  ~WholeFile();

  const std::string& partial_path() const { return partial_; }
  /// The partial file, open for writing. Its errors give the final name.
  const detail::File& file() const { return file_; }

  /// Syncs and renames. Without `overwrite`, a file that has appeared meanwhile is an error, and is kept.
  void commit();

 private:
  bool owns_partial() const;

  std::string target_;
  std::string partial_;
  bool overwrite_;
  detail::File file_;
};

/// Sets space aside where the file system can, and throws if it is known that `bytes` will not fit.
void reserve_space(const detail::File& file, std::uint64_t bytes);

}  // namespace fanin::io
