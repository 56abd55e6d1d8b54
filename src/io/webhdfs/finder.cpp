#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>

#include "io/directory.hpp"
#include "io/natural_order.hpp"
#include "io/webhdfs/name_node.hpp"
#include "io/webhdfs_module.hpp"

namespace fanin::io::webhdfs {
namespace {

using detail::input_error;
using detail::printable;
using Found = detail::FunctionRef<void(InputFile, std::uint64_t)>;

bool is_pattern(std::string_view text) { return text.find_first_of("*?[{\\") != std::string_view::npos; }

std::string child_of(const std::string& folder, const std::string& name) {
  return (folder == "/" ? "" : folder) + "/" + name;
}

/// Brace expansion: `{a,b}.csv` becomes `a.csv` and `b.csv`.
void expand_braces(const std::string& pattern, std::vector<std::string>& patterns) {
  constexpr std::size_t most_patterns = 10'000;
  const std::size_t close = pattern.find('}', pattern.find('{'));
  if (close == std::string::npos) {
    if (patterns.size() == most_patterns)
      throw detail::usage_error(fmt::format("a glob has more than {} alternatives", most_patterns));
    return patterns.push_back(pattern);
  }
  const std::size_t open = pattern.rfind('{', close);
  for (std::size_t start = open + 1, end = 0; start <= close; start = end + 1) {
    end = std::min(pattern.find(',', start), close);
    expand_braces(pattern.substr(0, open) + pattern.substr(start, end - start) + pattern.substr(close + 1),
                  patterns);
  }
}

/// Finds the files behind one URL. An entry's `name` is its whole path here.
class Finder {
 public:
  Finder(const std::string& url, const Heartbeat& heartbeat, Found found)
      : client_(Address::parse(url), heartbeat, false), found_(found) {}

  void find() {
    const std::string& path = client_.address().path;
    const std::optional<Entry> itself = look_up(path);
    for (const Entry& entry : itself ? std::vector{*itself} : glob(path)) add(entry);
    if (files_ != 0) return;
    const std::string name = printable(client_.address().name_of(path));
    if (itself) throw holds_no_files(name);
    if (is_pattern(path)) throw input_error("no file matches " + name);
    const char* advice = unescaped(path) != path ? " (write names as they are, without % escapes)" : "";
    throw input_error(fmt::format("cannot read {}: No such file or directory{}", name, advice));
  }

 private:
  std::optional<Entry> look_up(const std::string& path) {
    std::optional<Entry> entry;
    client_.patiently(path, [&] { entry = entry_at(client_, path); });
    if (entry) entry->name = path;
    return entry;
  }

  std::vector<Entry> list(const std::string& folder, detail::FunctionRef<bool(const std::string&)> wanted) {
    std::vector<Entry> entries;
    for (std::string after;;) {
      ListingPage page;
      client_.patiently(folder, [&] { page = list_folder(client_, folder, after); });
      if (!page.is_last) after = page.entries.back().name;
      for (Entry& entry : page.entries) {
        if (!wanted(entry.name)) continue;
        entry.name = child_of(folder, entry.name);
        entries.push_back(std::move(entry));
      }
      if (page.is_last) break;
    }
    std::ranges::sort(entries, naturally_before, &Entry::name);
    return entries;
  }

  std::vector<Entry> glob(const std::string& pattern) {
    std::vector<std::string> patterns;
    if (is_pattern(pattern)) expand_braces(pattern, patterns);
    std::vector<Entry> matches;
    for (const std::string& plain : patterns) match("/", plain.substr(1), matches);
    std::ranges::sort(matches, naturally_before, &Entry::name);
    matches.erase(std::ranges::unique(matches, {}, &Entry::name).begin(), matches.end());
    return matches;
  }

  /// Lists a folder only to match a wildcard, since the user may lack permission to list the others.
  void match(const std::string& folder, const std::string& pattern, std::vector<Entry>& matches) {
    const std::size_t slash = pattern.find('/');
    const std::string part = pattern.substr(0, slash);
    std::vector<Entry> entries;
    if (is_pattern(part)) {
      entries = list(folder, [&](const std::string& name) {
        return fnmatch(part.c_str(), name.c_str(), FNM_PERIOD) == 0;
      });
    } else if (auto entry = look_up(child_of(folder, part))) {
      entries.push_back(std::move(*entry));
    }
    for (Entry& entry : entries) {
      if (slash == std::string::npos) {
        matches.push_back(std::move(entry));
      } else if (entry.type == Entry::Type::folder) {
        match(entry.name, pattern.substr(slash + 1), matches);
      }
    }
  }

  void add(const Entry& entry) {
    const std::string name = client_.address().name_of(entry.name);
    constexpr std::size_t longest_path = 8000;  // HDFS's limit. It also ends a listing that loops.
    if (entry.type == Entry::Type::other || entry.name.size() > longest_path)
      throw input_error(printable(name) + " is neither a file nor a folder");
    if (entry.type == Entry::Type::folder) {
      const auto is_data = [&](const std::string& child) { return is_data_in_folder(name, child); };
      for (const Entry& child : list(entry.name, is_data)) add(child);
      return;
    }
    ++files_;
    constexpr std::uint64_t millisecond_ns = 1'000'000;
    found_({.path = name,
            .size = entry.size,
            .modified_ns = static_cast<std::int64_t>(entry.modified_ms * millisecond_ns),
            .stamp = entry.stamp(),
            .remote = RemoteFile{client_.address().credentials}},
           entry.block_bytes != 0 ? entry.size / entry.block_bytes + 1 : 1);
  }

  Client client_;
  Found found_;
  std::uint64_t files_ = 0;
};

}  // namespace

void find_files(const std::string& url, const Heartbeat& heartbeat, Found found) {
  Finder(url, heartbeat, found).find();
}

BlockMap locate_blocks(const InputFile& file, const Heartbeat& heartbeat) {
  Client client(Address::of(file), heartbeat, true);
  const std::string& path = client.address().path;
  LocatedBlocks located;
  client.patiently(path, [&] { located = locate(client, path, 0, file.size); });
  BlockMap map{.is_being_written = located.is_being_written};
  for (const LocatedBlock& block : located.blocks) {
    map.blocks.push_back({block.end});
    for (const Replica& replica : block.replicas) map.blocks.back().hosts.push_back(replica.host);
  }
  return map;
}

}  // namespace fanin::io::webhdfs
