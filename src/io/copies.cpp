#include "io/copies.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <xxhash.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>

#include "comm/team.hpp"
#include "fanin/detail/base/file.hpp"

namespace fanin::io {
namespace {

std::uint64_t running_kernel() {
  std::string boot;
  std::ifstream("/proc/sys/kernel/random/boot_id") >> boot;
  return XXH3_64bits(boot.data(), boot.size());
}

std::uint64_t content_digest(detail::Communicator& comm, const InputFile& input) {
  const detail::File file(input.path, O_RDONLY);
  std::vector<char> piece(std::min<std::uint64_t>(input.size, 1 << 20));
  std::uint64_t digest = 0;
  for (std::uint64_t offset = 0; offset < input.size; offset += piece.size()) {
    comm.check();
    digest = XXH3_64bits_withSeed(piece.data(), file.read_at(offset, piece.data(), piece.size()), digest);
  }
  require_unchanged(input);
  return digest;
}

}  // namespace

FileIdentity identity_of(const FileStatus& status) {
  static const std::uint64_t kernel = running_kernel();
  return {kernel, status.device, status.inode, status.changed_ns};
}

const FileIdentity& IdentityCache::operator()(const std::string& path) {
  if (std::error_code absent; std::exchange(path_, path) != path)
    identity_ = std::filesystem::exists(path, absent) ? identity_of(status_of(path)) : FileIdentity();
  return identity_;
}

bool provably_one_file(const FileIdentity& some, const FileIdentity& other) {
  if (some.inode == 0 || some.inode != other.inode || some.changed_ns != other.changed_ns) return false;
  // Machines number their devices differently. But no program can set a ctime, so separate files do not share
  // an inode and a ctime, unless their file system keeps only coarse times.
  constexpr std::int64_t millisecond_ns = 1'000'000;
  return some.kernel == other.kernel ? some.device == other.device : some.changed_ns % millisecond_ns != 0;
}

Error copies_differ(const detail::Hosts& hosts, const std::string& path, int some_host, int other_host) {
  return detail::input_error(
      fmt::format("{} differs between the hosts {} and {} (give each host's own files names of their own)",
                  detail::printable(path), hosts.names[some_host], hosts.names[other_host]));
}

void require_equal_copies(detail::Runtime& runtime, std::span<const InputFile> files) {
  if (files.empty()) return;
  const detail::Hosts& hosts = runtime.hosts;
  const int host = hosts.host_of_rank[runtime.comm.rank()];
  const std::vector<int> readers = hosts.ranks_on(host);
  using Digests = std::map<std::size_t, std::pair<std::uint64_t, int>>;  // By file, with a host that has it.
  Digests digests;
  for (std::size_t file = 0; file < files.size(); ++file) {
    const HostSet& holders = files[file].hosts;
    if (readers[file % readers.size()] == runtime.comm.rank() &&
        (holders.empty() || std::ranges::binary_search(holders, host)))
      digests[file] = {content_digest(runtime.comm, files[file]), host};
  }
  detail::Team::of_all(runtime.comm).merge(digests, [&](Digests& earlier, const Digests& later) {
    for (const auto& [file, found] : later) {
      const auto [usual, holder] = earlier.try_emplace(file, found).first->second;
      if (found.first != usual) throw copies_differ(hosts, files[file].path, holder, found.second);
    }
  });
}

}  // namespace fanin::io
