#include "io/webhdfs/name_node.hpp"

#include <fmt/format.h>
#include <xxhash.h>

#include <nlohmann/json.hpp>

namespace fanin::io::webhdfs {
namespace {

using Json = nlohmann::json;
using ReadJson = detail::FunctionRef<void(const Json&)>;

Failure not_webhdfs(const Client& client) {
  return {client.address().server + " does not answer as WebHDFS does", Failure::Kind::lasting};
}

/// Objects that have the member `item_key` are streamed to `read_item` and discarded, because there may be a
/// million. The rest of the response goes to `read`.
void ask(Client& client, const std::string& path, const std::string& operation, const char* item_key,
         ReadJson read_item, ReadJson read) try {
  constexpr std::size_t longest_answer = 512 << 20;
  const std::string text = client.get(path, operation)->read_text(longest_answer);
  try {
    read(Json::parse(text, [&](int /*depth*/, Json::parse_event_t event, const Json& parsed) {
      if (event != Json::parse_event_t::object_end || !parsed.contains(item_key)) return true;
      return read_item(parsed), false;
    }));
  } catch (const Json::parse_error& error) {
    // Without a Content-Length, only truncated JSON reveals a broken connection.
    if (error.byte <= text.size() || text.size() == longest_answer) throw;
    throw Failure(client.address().server + " breaks off its answer", Failure::Kind::passing);
  }
} catch (const Json::exception&) {
  throw not_webhdfs(client);
}

Entry entry_from(const Client& client, const Json& status) {
  const auto number = [&](const char* key) {
    const auto value = status.value(key, std::int64_t{0});
    if (value < 0) throw not_webhdfs(client);
    return static_cast<std::uint64_t>(value);
  };
  const std::string type = status.at("type");
  if (type == "FILE" && !status.contains("length")) throw not_webhdfs(client);
  return {.name = status.value("pathSuffix", ""),
          .type = type == "FILE"        ? Entry::Type::file
                  : type == "DIRECTORY" ? Entry::Type::folder
                                        : Entry::Type::other,
          .size = number("length"),
          .block_bytes = number("blockSize"),
          .modified_ms = number("modificationTime"),
          .id = number("fileId")};
}

Replica replica_from(const Json& node) {
  const std::string ip = node.value("ipAddr", "");
  Replica replica{node.value("hostName", ip), {}, fmt::format("{}:{}", ip, node.value("xferPort", 0))};
  for (const std::string& host : {replica.host, ip}) {
    for (const char* port : {"infoPort", "infoSecurePort"})
      replica.web_servers.push_back(fmt::format("{}:{}", host, node.value(port, 0)));
  }
  return replica;
}

}  // namespace

std::uint64_t Entry::stamp() const {
  const std::array facts{size, modified_ms, id};
  return XXH3_64bits(facts.data(), sizeof facts);
}

std::optional<Entry> entry_at(Client& client, const std::string& path) try {
  std::optional<Entry> entry;
  ask(
      client, path, "op=GETFILESTATUS", "type",
      [&](const Json& status) { entry = entry_from(client, status); }, [](const Json& /*rest*/) {});
  if (!entry) throw not_webhdfs(client);
  return entry;
} catch (const Failure& failure) {
  if (failure.kind != Failure::Kind::absent) throw;
  return std::nullopt;
}

ListingPage list_folder(Client& client, const std::string& path, const std::string& after) {
  ListingPage page;
  const auto add = [&](const Json& status) {
    const std::string& name = page.entries.emplace_back(entry_from(client, status)).name;
    if (name.empty() || name.find('/') != std::string::npos) throw not_webhdfs(client);
  };
  try {
    ask(client, path, "op=LISTSTATUS_BATCH" + (after.empty() ? "" : "&startAfter=" + escaped(after)), "type",
        add,
        [&](const Json& rest) { page.is_last = rest.at("DirectoryListing").at("remainingEntries") == 0; });
  } catch (const Failure& failure) {
    // Before Hadoop 2.8 there are no pages.
    if ((failure.status != 400 && failure.status != 501) || !after.empty()) throw;
    ask(client, path, "op=LISTSTATUS", "type", add,
        [](const Json& rest) { std::ignore = rest.at("FileStatuses").at("FileStatus"); });
  }
  if (!page.is_last && (page.entries.empty() || page.entries.back().name <= after)) throw not_webhdfs(client);
  return page;
}

LocatedBlocks locate(Client& client, const std::string& path, std::uint64_t offset,
                     std::uint64_t length) try {
  LocatedBlocks located;
  const auto add = [&](const Json& block) {
    LocatedBlock& added = located.blocks.emplace_back();
    added.end =
        block.at("startOffset").get<std::uint64_t>() + block.at("block").at("numBytes").get<std::uint64_t>();
    for (const Json& node : block.at("locations")) added.replicas.push_back(replica_from(node));
  };
  // Every release has this operation, which Hadoop's own client uses. Old ones lack GETFILEBLOCKLOCATIONS.
  ask(client, path, fmt::format("op=GET_BLOCK_LOCATIONS&offset={}&length={}", offset, length), "startOffset",
      add, [&](const Json& rest) {
        located.is_being_written = rest.at("LocatedBlocks").value("isUnderConstruction", false);
      });
  // The response repeats the file's last block, whatever the range.
  std::ranges::sort(located.blocks, {}, &LocatedBlock::end);
  located.blocks.erase(std::ranges::unique(located.blocks, {}, &LocatedBlock::end).begin(),
                       located.blocks.end());
  return located;
} catch (const Failure& failure) {
  if (failure.kind == Failure::Kind::passing || failure.kind == Failure::Kind::unavailable) throw;
  return {};
}

}  // namespace fanin::io::webhdfs
