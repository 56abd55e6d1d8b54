#include "io/webhdfs/address.hpp"

#include <fmt/format.h>
#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>

#include "base/limits.hpp"
#include "base/urls.hpp"
#include "fanin/error.hpp"
#include "io/letter_case.hpp"
#include "io/webhdfs/download.hpp"

namespace fanin::io::webhdfs {
namespace {

constexpr std::string_view api_root = "/webhdfs/v1";

/// Removes the text up to and including `separator` from `text`, and returns the part before it.
std::string_view take_until(std::string_view& text, char separator) {
  const std::string_view taken = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(taken.size() + 1, text.size()));
  return taken;
}

struct UrlParts {
  std::string_view user;
  std::string_view server;
  std::string_view path;
};

UrlParts parts_of(std::string_view url) {
  url.remove_prefix(url.find("://") + 3);
  const std::string_view authority = url.substr(0, url.find('/'));
  const std::size_t server_start = authority.rfind('@') + 1;
  return {authority.substr(0, std::max<std::size_t>(server_start, 1) - 1), authority.substr(server_start),
          url.substr(authority.size())};
}

/// Without the port. An IPv6 address keeps its brackets.
std::string_view host_of(std::string_view server) {
  return server.ends_with(']') ? server : server.substr(0, server.rfind(':'));
}

Error other_scheme(const std::string& scheme, const UrlParts& parts) {
  using detail::printable;
  const std::string name = printable(fmt::format("{}://{}{}", scheme, parts.server, parts.path));
  if (scheme == "hdfs" || scheme == "viewfs") {
    return detail::usage_error(fmt::format(
        "cannot read {}: HDFS is read through the name node's web port, so write webhdfs://{}:9870{} (the "
        "port is "
        "50070 before Hadoop 3, and TLS needs swebhdfs:// and 9871)",
        name, parts.server.empty() ? "NAMENODE" : printable(host_of(parts.server)), printable(parts.path)));
  }
  if (scheme.starts_with("http") && parts.path.starts_with(api_root)) {
    return detail::usage_error(fmt::format("cannot read {}: write {}webhdfs://{}{}", name,
                                           scheme == "https" ? "s" : "", printable(parts.server),
                                           printable(parts.path.substr(api_root.size()))));
  }
  if (scheme == "file")
    return detail::usage_error(fmt::format("cannot read {}: write {}", name, printable(parts.path)));
  return detail::usage_error(
      fmt::format("cannot read {}: the only URLs that are read are webhdfs:// and swebhdfs://", name));
}

std::string normal_path(std::string_view path) {
  std::string normal;
  while (!path.empty()) {
    const std::string_view part = take_until(path, '/');
    if (part == "..") {
      normal.resize(std::min(normal.rfind('/'), normal.size()));
    } else if (!part.empty() && part != ".") {
      normal.append("/").append(part);
    }
  }
  return normal.empty() ? "/" : normal;
}

/// As with Hadoop's own client, the user is by default the one who runs the job.
void complete(Credentials& credentials) {
  if (credentials.user.empty() && credentials.token.empty())
    credentials.token = detail::environment("FANIN_HDFS_TOKEN").value_or("");
  if (!credentials.user.empty() || !credentials.token.empty()) return;
  const passwd* login = getpwuid(geteuid());
  credentials.user = detail::environment("HADOOP_USER_NAME").value_or(login != nullptr ? login->pw_name : "");
}

bool is_in_word(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '-' || c == '_'; }

void hide_all(std::string& text, const std::string& secret, bool only_as_word) {
  for (std::size_t at = text.find(secret); !secret.empty() && at != std::string::npos;
       at = text.find(secret, at)) {
    const bool is_word = (at == 0 || !is_in_word(text[at - 1])) && !is_in_word(text[at + secret.size()]);
    const std::string replacement = is_word || !only_as_word ? "***" : secret;
    text.replace(at, secret.size(), replacement);
    at += replacement.size();
  }
}

}  // namespace

Address Address::parse(const std::string& url) {
  const std::string scheme = detail::url_scheme(url);
  const std::size_t parameters_start = detail::without_parameters(url).size();
  const UrlParts parts = parts_of(std::string_view(url).substr(0, parameters_start));
  if (scheme != "webhdfs" && scheme != "swebhdfs") throw other_scheme(scheme, parts);

  Address address{
      scheme == "swebhdfs", std::string(parts.server), normal_path(parts.path), {unescaped(parts.user)}};
  const auto mistake = [&](std::string_view text) {
    return detail::usage_error(
        fmt::format("cannot read {}: {}", detail::printable(address.name_of(address.path)), text));
  };
  if (host_of(parts.server).empty() || parts.server.find_first_of("?#\\ ") != std::string_view::npos)
    throw mistake("it must name the name node, as in webhdfs://NAMENODE:9870/PATH");
  if (parts.user.find(':') != std::string_view::npos)
    throw mistake("WebHDFS takes no password, but a delegation token, as in FANIN_HDFS_TOKEN");
  for (auto rest = std::string_view(url).substr(std::min(parameters_start + 1, url.size())); !rest.empty();) {
    std::string_view value = take_until(rest, '&');
    const std::string name = in_lower_case(take_until(value, '='));
    if (name != "user.name" && name != "delegation")
      throw mistake("its only parameters may be user.name and delegation");
    (name == "delegation" ? address.credentials.token : address.credentials.user) = unescaped(value);
  }
  complete(address.credentials);
  return address;
}

Address Address::of(const InputFile& file) {
  const UrlParts parts = parts_of(file.path);
  return {file.path.starts_with('s'), std::string(parts.server), std::string(parts.path),
          file.remote->credentials};
}

std::string Address::name_of(const std::string& other_path) const {
  return fmt::format("{}webhdfs://{}{}", secure ? "s" : "", server, other_path);
}

std::string Address::request_for(std::string_view other_path, std::string_view operation) const {
  const char* port = host_of(server) != server ? "" : secure ? ":9871" : ":9870";
  std::string url = fmt::format("http{}://{}{}{}", secure ? "s" : "", server, port, api_root);
  other_path.remove_prefix(1);
  do {
    url += "/" + escaped(take_until(other_path, '/'));
  } while (!other_path.empty());
  url.append("?").append(operation);
  if (!credentials.user.empty()) url += "&user.name=" + escaped(credentials.user);
  if (!credentials.token.empty()) url += "&delegation=" + escaped(credentials.token);
  return url;
}

std::string Address::without_secrets(std::string text) const {
  for (const std::string& token : {credentials.token, escaped(credentials.token)}) {
    hide_all(text, token, false);
    // A server may echo a secret truncated, or split across lines.
    constexpr std::ptrdiff_t telling_size = 8;
    for (auto word = text.begin(); (word = std::find_if(word, text.end(), is_in_word)) != text.end();) {
      const auto end = std::find_if_not(word, text.end(), is_in_word);
      if (end - word >= telling_size && token.find(std::string(word, end)) != std::string::npos)
        std::fill(word, end, '*');
      word = end;
    }
  }
  for (const std::string& user : {credentials.user, escaped(credentials.user)}) hide_all(text, user, true);
  return detail::without_credentials(text);
}

}  // namespace fanin::io::webhdfs
