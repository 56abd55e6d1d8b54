#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "fanin/detail/io/source.hpp"
#include "io/input_file.hpp"
#include "io/parquet/schema.hpp"

// Hive partitioning: the partition columns are encoded in folder names, as in year=2026/region=east.

namespace fanin::io::parquet {

struct FolderKey {
  std::string name;
  ValueType type;  ///< The narrowest that keeps the values of all files as they are written.
  /// The key is part of the path that the user wrote, and is the same for all files. So it is read only by
  /// name.
  bool is_given = false;

  /// Missing if the path lacks the key. Text is kept in `storage`.
  Value value_in(std::string_view path, Reading reading, detail::ByteBuffer& storage) const;
};

/// In the order in which they first appear. `given` is the first input as the user named it.
std::vector<FolderKey> folder_keys(std::span<const InputFile> files, const std::string& given);
bool has_folder_key(std::string_view path, std::string_view name);

}  // namespace fanin::io::parquet
