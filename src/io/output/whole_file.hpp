#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

#include "io/output/file_layout.hpp"
#include "io/output/partial_file.hpp"

namespace fanin::io {

/// A file that is whole or absent. It is written as a `PartialFile`, which gets the file's name in `commit`.
/// Local: one rank owns it, though others may open `partial_path`.
class WholeFile {
 public:
  /// Gives the partial file its layout, and sets space aside for it where the file system can. Refuses an
  /// existing file unless `overwrite` is set. If `path` is a symbolic link, its target is written.
  WholeFile(const std::string& path, bool overwrite, const FileLayout& layout = {});

  const std::string& partial_path() const { return partial_.path(); }
  /// The partial file, open for writing. Its errors give the final name.
  const detail::File& file() const { return partial_.file(); }

  /// Syncs and renames. Without `overwrite`, a file that has appeared meanwhile is an error, and is kept.
  void commit();

 private:
  std::filesystem::path target_;
  bool overwrite_;
  PartialFile partial_;
};

/// Gives a new file its size and its layout, and sets space aside for it where the file system can.
void write_layout(const detail::File& file, const FileLayout& layout);

/// The refusal to replace an output without `overwrite`. `name` is printable.
Error already_exists(const std::string& name);

/// Throws if this process may not write a file of that size. Trying to would kill it.
void check_size_limit(const detail::File& file, std::uint64_t bytes);

}  // namespace fanin::io
