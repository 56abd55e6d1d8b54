#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "fanin/detail/comm/placement.hpp"
#include "fanin/detail/comm/runtime.hpp"
#include "io/input_file.hpp"

namespace fanin::io {

/// The files that `paths` name: at least one, in natural order, and the same list on all ranks. Collective.
std::vector<InputFile> list_inputs(detail::Runtime& runtime, std::vector<std::string> paths);

/// The lowest rank that can open `file`.
int first_reader(const detail::Hosts& hosts, const InputFile& file);

/// The rank that does task `index` of `count` on `file`. Neighbours mostly go to the same rank.
int reader_in_turn(const detail::Hosts& hosts, const InputFile& file, std::size_t index, std::size_t count);

/// For `Source::fingerprint`. `reading` is any text that tells one way to read the files from another.
std::uint64_t fingerprint_inputs(std::span<const InputFile> files, std::string_view reading);

/// `wanted` if it is set (below 1 is refused). Otherwise enough partitions for each to hold about 1/256 of
/// the input, but from 1 to 64 MiB.
int partition_count(std::optional<int> wanted, std::uint64_t total_bytes);
/// The default count where it may follow the ranks: at least 32 splits a rank, so that work can be shared
/// out, unless they would fall below 1 MiB. Beyond 16,384 and 64 a rank they grow in size instead, since
/// every rank keeps the list of all.
int split_count(std::uint64_t total_bytes, int ranks);
/// Refuses more partitions than a rank has room to plan: each holds the cuts and the loads of all.
void check_partitions_fit(const detail::Runtime& runtime, std::optional<int> wanted);

struct PartitionLoad {
  std::uint64_t weight = 0;
  HostSet hosts;        ///< Those that have all its files.
  bool stream = false;  ///< It holds a stream, so it goes to rank 0.
  /// The hosts that store most of it, if it is remote. The names belong to its file.
  std::span<const std::string> stored_on;
};

/// For `Source::hosts`.
std::vector<std::string> host_names(const detail::Hosts& hosts, const PartitionLoad& load);

/// Gives each rank that can read them a contiguous block of partitions, of about equal weight. Remote ones
/// go where they are stored, if the job has ranks there.
detail::Placement place_partitions(const detail::Hosts& hosts, std::span<const PartitionLoad> loads);

/// The files that this rank looks into, so that each is opened by one rank, which can reach it.
std::vector<std::size_t> files_to_survey(const detail::Runtime& runtime, std::span<const InputFile> files);

}  // namespace fanin::io
