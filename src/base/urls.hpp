#pragma once

#include <string>
#include <string_view>

namespace fanin::detail {

/// Such as "webhdfs", in lower case. Empty if `name` is no URL.
std::string url_scheme(std::string_view name);

/// A question mark starts a URL's parameters if a name and "=" follow it. Otherwise, and in a folder's name
/// such as `run?day=7/`, it is a wildcard. A name that is no URL has no parameters.
std::string without_parameters(const std::string& name);

/// `text` with the user names, passwords and delegation tokens in its URLs replaced by stars.
std::string without_credentials(std::string_view text);

/// Throws if `path`, which is to hold `what`, such as "a checkpoint", is a URL.
void require_local(const std::string& path, std::string_view what);

}  // namespace fanin::detail
