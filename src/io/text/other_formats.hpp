#pragma once

#include <string>
#include <string_view>

namespace fanin::io::text {

/// Throws if a file that starts with `head` is not text in an encoding that extends ASCII.
void refuse_binary(std::string_view head, const std::string& name);

/// Throws if `text`, which should be a table, is JSON, XML or HTML, or stands in for a file in Git LFS.
void refuse_markup(std::string_view text, const std::string& name);

/// Throws if `path` is a folder that holds arrays in a format of its own, such as Zarr.
void refuse_array_store(const std::string& path);

}  // namespace fanin::io::text
