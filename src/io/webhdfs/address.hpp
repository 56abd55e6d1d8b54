#pragma once

#include <string>
#include <string_view>

#include "io/input_file.hpp"

namespace fanin::io::webhdfs {

/// A path on a WebHDFS server, with the credentials to access it.
struct Address {
  /// Reads a URL as users write it, with credentials from there or from the environment. Refuses other
  /// schemes.
  static Address parse(const std::string& url);
  /// Of a file that was listed.
  static Address of(const InputFile& file);

  /// The display name of another path on the same server: a URL without credentials or escapes.
  std::string name_of(const std::string& other_path) const;
  /// The HTTP URL of an operation, which is a query such as "op=OPEN&offset=0".
  std::string request_for(std::string_view other_path, std::string_view operation) const;
  /// A server's `text`, without any echo of the credentials.
  std::string without_secrets(std::string text) const;

  bool secure = false;
  std::string server;  ///< Of the name node, as it was written: its port may be left out.
  std::string path;    ///< It starts with a slash.
  Credentials credentials;
};

}  // namespace fanin::io::webhdfs
