#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "fanin/error.hpp"
#include "io/webhdfs/name_node.hpp"
#include "io/webhdfs_module.hpp"

namespace fanin::io::webhdfs {
namespace {

/// The data nodes that have failed for this thread. A name node keeps redirecting clients to a dead node for
/// minutes.
std::set<std::string>& shunned_by_clients_of(const std::string& name_node) {
  thread_local std::map<std::string, std::set<std::string>> shunned;
  return shunned[name_node];
}

class RemoteReader final : public InputReader {
 public:
  RemoteReader(const InputFile& file, Heartbeat heartbeat)
      : file_(file), heartbeat_(std::move(heartbeat)), client_(Address::of(file), heartbeat_, true) {
    if (file.remote->map.is_being_written) {
      throw detail::input_error(display_name(file) +
                                " is still open for writing, so its size is not known (if its writer is "
                                "dead, run hdfs debug recoverLease)");
    }
  }

  void announce(std::uint64_t end) override { announced_end_ = end; }

  std::size_t read_at(std::uint64_t offset, char* into, std::size_t size) override {
    heartbeat_();
    size = std::min<std::uint64_t>(size, file_.size - std::min(offset, file_.size));
    // The timeout restarts whenever data arrives.
    for (std::size_t done = 0; done < size;)
      client_.patiently(path(), [&] { done += read_some(offset + done, into + done, size - done); });
    // A data node keeps reading the file that it opened, so only the start and end of a request need a check.
    if (std::exchange(needs_check_, false)) client_.patiently(path(), [&] { check_status(); });
    return size;
  }

 private:
  const std::string& path() const { return client_.address().path; }
  std::set<std::string>& shunned() const { return shunned_by_clients_of(client_.address().server); }

  /// At least one byte.
  std::size_t read_some(std::uint64_t offset, char* into, std::size_t size) try {
    if (!goes_on_to(offset)) request(offset, size);
    for (std::string passed; position_ < offset;) {
      passed.resize(std::min<std::uint64_t>(offset - position_, 64 << 10));
      receive(passed.data(), passed.size());
    }
    return receive(into, std::min<std::uint64_t>(size, request_end_ - position_));
  } catch (const Failure& failure) {
    download_.reset();
    // The name node may refuse only because all data nodes with the block are shunned.
    if (data_node_.empty() && failure.status != 0 && !std::exchange(shunned(), {}).empty())
      throw Failure(failure.what(), Failure::Kind::passing);
    if (failure.status != 0) check_status();
    if (failure.status != 0 && failure.kind != Failure::Kind::passing && !opened_path_.empty() &&
        opened_path_ != path()) {
      opened_path_ = path();
      throw Failure(failure.what(), Failure::Kind::passing);
    }
    if (!data_node_.empty() && failure.kind != Failure::Kind::lasting) shun_data_node();
    throw;
  }

  /// Skipping a few bytes is faster than a new request.
  bool goes_on_to(std::uint64_t offset) const {
    constexpr std::uint64_t longest_gap = 1 << 20;
    return download_ && offset >= position_ && offset < request_end_ && offset - position_ <= longest_gap;
  }

  void request(std::uint64_t offset, std::size_t size) {
    download_.reset();
    data_node_.clear();
    if (opened_path_.empty()) opened_path_ = safest_path();
    position_ = offset;
    request_end_ = std::clamp(announced_end_, offset + size, end_of_block_before(offset + size));
    std::string operation = fmt::format("op=OPEN&offset={}&length={}", offset, request_end_ - offset);
    if (!shunned().empty())
      operation += "&excludedatanodes=" + escaped(fmt::format("{}", fmt::join(shunned(), ",")));
    try {
      download_ = client_.get(opened_path_, operation);
    } catch (const Failure&) {
      data_node_ = client_.data_node();
      throw;
    }
    data_node_ = client_.data_node();
    needs_check_ = true;
    if (download_->stated_length() > request_end_ - offset) throw too_much();
  }

  /// Some releases' data nodes decode these characters twice, and would open the wrong file. An inode path
  /// avoids that, but not every server accepts one.
  std::string safest_path() {
    if (path().find_first_of("%+;") == std::string::npos) return path();
    const std::uint64_t id = check_status().id;
    return id != 0 ? fmt::format("/.reserved/.inodes/{}", id) : path();
  }

  /// A request goes to a data node that has its first block. That node would have to fetch later blocks from
  /// others.
  std::uint64_t end_of_block_before(std::uint64_t end) const {
    const std::vector<Block>& blocks = file_.remote->map.blocks;
    const auto block = std::ranges::lower_bound(blocks, end, {}, &Block::end);
    return block != blocks.end() ? std::min(block->end, file_.size) : file_.size;
  }

  std::size_t receive(char* into, std::size_t size) {
    const std::size_t count = download_->read(into, size);
    if (count == 0) {
      throw Failure(fmt::format("{} stops at byte {} of {}", download_->server(), position_, file_.size),
                    Failure::Kind::passing, download_->status());
    }
    position_ += count;
    if (position_ < request_end_) return count;
    if (char more = 0; download_->read(&more, 1) != 0) throw too_much();
    download_.reset();
    needs_check_ = true;
    return count;
  }

  Failure too_much() const {
    return {download_->server() + " sends more than the range that it was asked for", Failure::Kind::lasting,
            download_->status()};
  }

  Entry check_status() {
    const std::optional<Entry> entry = entry_at(client_, path());
    if (!entry || entry->stamp() != file_.stamp) throw changed_while_read(file_);
    return *entry;
  }

  /// If no other has the block, there is nothing to gain.
  void shun_data_node() {
    for (const LocatedBlock& block : locate(client_, path(), position_, 1).blocks) {
      if (block.end <= position_) continue;
      for (const Replica& replica : block.replicas) {
        if (std::ranges::count(replica.web_servers, data_node_) != 0) shunned().insert(replica.data_node);
      }
      const auto is_shunned = [&](const Replica& replica) { return shunned().contains(replica.data_node); };
      if (std::ranges::all_of(block.replicas, is_shunned)) shunned().clear();
      return;
    }
  }

  const InputFile& file_;
  Heartbeat heartbeat_;
  Client client_;
  std::unique_ptr<Download> download_;
  std::string opened_path_;  ///< Empty until the first request.
  std::string data_node_;    ///< That of the last request, if it got so far.
  std::uint64_t position_ = 0;
  std::uint64_t request_end_ = 0;
  std::uint64_t announced_end_ = 0;
  bool needs_check_ = false;
};

}  // namespace

std::unique_ptr<InputReader> open_reader(const InputFile& file, Heartbeat heartbeat) {
  return std::make_unique<RemoteReader>(file, std::move(heartbeat));
}

}  // namespace fanin::io::webhdfs
