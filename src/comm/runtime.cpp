#include "fanin/detail/comm/runtime.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdio>
#include <filesystem>
#include <unordered_map>

#include "base/file_uses.hpp"
#include "base/limits.hpp"
#include "fanin/simd.hpp"

namespace fanin::detail {
namespace {

/// What a process needs beside its budget: MPI, HDF5, the readers' buffers.
constexpr std::size_t process_overhead = std::size_t{64} << 20;
/// Growing arrays reserve addresses far ahead of what they touch (`make_room`), and `ulimit` counts those.
constexpr std::size_t addresses_per_byte = 4;

Hosts find_hosts(Communicator& comm) {
  Hosts hosts;
  comm.collectively("the start", [&] {
    instruction_set();  // It refuses a bad FANIN_SIMD.
    std::array<char, MPI_MAX_PROCESSOR_NAME> name{};
    int length = 0;
    MPI_Get_processor_name(name.data(), &length);
    std::unordered_map<std::string, int> numbers;
    for (const ByteBuffer& host : comm.all_gather(name.data())) {
      const auto [entry, is_new] = numbers.emplace(host.view(), static_cast<int>(numbers.size()));
      if (is_new) hosts.names.push_back(entry->first);
      hosts.host_of_rank.push_back(entry->second);
    }
  });
  return hosts;
}

/// A context on a sub-communicator shares its host with the ranks outside it, which the launcher knows of.
std::size_t ranks_sharing_host(const Communicator& comm, const Hosts& hosts) {
  std::size_t ranks = std::ranges::count(hosts.host_of_rank, hosts.host_of_rank[comm.rank()]);
  for (const char* name : {"OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS"}) {
    ranks = std::max<std::size_t>(ranks, std::strtoul(environment(name).value_or("").c_str(), nullptr, 10));
  }
  return ranks;
}

std::size_t own_budget(const Options& options, std::size_t ranks_on_host) {
  if (options.memory) return *options.memory;
  if (const auto text = environment("FANIN_MEMORY")) return parse_size(*text, "FANIN_MEMORY");
  const std::size_t share = host_memory_limit() / ranks_on_host / 5 * 4;
  std::size_t budget = share - std::min(share, process_overhead);
  if (const auto addresses = address_space_left())
    budget = std::min(budget, (*addresses - std::min(*addresses, process_overhead)) / addresses_per_byte);
  return std::max(budget, Budget::minimum);
}

Options complete_options(Options options, Communicator& comm, const Hosts& hosts) {
  comm.collectively("the start", [&] {
    const std::size_t budget = own_budget(options, ranks_sharing_host(comm, hosts));
    if (budget < Budget::minimum) {
      throw usage_error(fmt::format("a memory budget of {} per rank is too small: the minimum is {}",
                                    format_size(budget), format_size(Budget::minimum)));
    }
    options.memory = comm.min(budget);

    if (!(options.checkpoint_seconds >= 0))
      throw usage_error("the time between checkpoints cannot be negative");

    if (!options.scratch) options.scratch = environment("FANIN_SCRATCH");
    if (std::error_code ignored;
        options.scratch && !std::filesystem::is_directory(*options.scratch, ignored)) {
      throw Error(fmt::format("the scratch folder {} does not exist", in_quotes(*options.scratch)));
    }
    if (!options.scratch) options.scratch = default_scratch();

    if (!options.metrics) options.metrics = environment("FANIN_METRICS");
    if (comm.any(options.metrics.has_value()) && !options.metrics) {
      throw usage_error(
          "FANIN_METRICS is set on some ranks only (mpirun passes it on with -x FANIN_METRICS)");
    }

    const std::size_t round = usual_round_bytes(comm.size());
    const std::size_t most = std::min(Budget{*options.memory}.exchange(), std::size_t{1} << 30);
    const bool limited = comm.any(options.round_bytes.has_value());
    options.round_bytes = comm.min(std::clamp<std::size_t>(options.round_bytes.value_or(round), 1, most));
    if (limited) comm.limit_message_bytes(*options.round_bytes);
  });
  return options;
}

ShuffleRoute parse_shuffle_route(const std::string& text, const std::string& name) {
  using Kind = ShuffleRoute::Kind;
  if (text == "auto") return {Kind::automatic};
  if (text == "flat") return {Kind::flat};
  if (text == "hosts") return {Kind::by_host};
  int ranks = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), ranks).ptr == text.data() + text.size() &&
      ranks > 0)
    return {Kind::by_host, ranks};
  throw usage_error(
      fmt::format("{}: {} is not auto, flat, hosts or a number of ranks", name, in_quotes(text)));
}

/// A launcher may pass the variable to some ranks only. Their choice then holds for all.
ShuffleRoute agree_on_shuffle_route(const Options& options, Communicator& comm) {
  std::uint64_t packed = 0;
  comm.collectively("the start", [&] {
    const ShuffleRoute own =
        options.shuffle ? parse_shuffle_route(*options.shuffle, setting("shuffle"))
                        : parse_shuffle_route(environment("FANIN_SHUFFLE").value_or("auto"), "FANIN_SHUFFLE");
    packed = comm.max(static_cast<std::uint64_t>(own.kind) << 32 | static_cast<unsigned>(own.ranks_per_host));
  });
  return {static_cast<ShuffleRoute::Kind>(packed >> 32), static_cast<int>(packed & INT32_MAX)};
}

}  // namespace

std::vector<int> Hosts::ranks_on(int host) const {
  std::vector<int> ranks;
  for (std::size_t rank = 0; rank < host_of_rank.size(); ++rank) {
    if (host_of_rank[rank] == host) ranks.push_back(static_cast<int>(rank));
  }
  return ranks;
}

Runtime::Runtime(MPI_Comm ranks, const Options& given)
    : comm(ranks, recorder,
           [this] {
             if (on_tick) on_tick();
             if (answer_thieves) answer_thieves();
             if (suspension.saved && suspension.requested) throw Error(*suspension.saved);
           }),
      hosts(find_hosts(comm)),
      options(complete_options(given, comm, hosts)),
      shuffle_route(agree_on_shuffle_route(options, comm)),
      memory(Budget{*options.memory}, *options.scratch, recorder, [this] { comm.check(); }),
      file_uses(std::make_shared<FileUses>()) {
  recorder.keeps_traffic = options.metrics.has_value();
}

void Runtime::note(std::string_view text) const {
  std::fprintf(stderr, "fanin: %s\n", worded(text, options.setting_style).c_str());
}

}  // namespace fanin::detail
