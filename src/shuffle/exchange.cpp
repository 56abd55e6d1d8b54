// Chooses a shuffle's route: flat, or by host (host_routes.hpp). The choice depends on the hosts and on
// counts of bytes, never on clocks, so runs repeat.

#include "fanin/detail/shuffle/exchange.hpp"

#include <algorithm>
#include <array>

#include "shuffle/host_routes.hpp"
#include "shuffle/rounds.hpp"

namespace fanin::detail {
namespace {

/// Below this size, a message costs more for being one than for its bytes.
constexpr std::uint64_t small_message_bytes = 32 << 10;
/// Two hops take more collective steps than one. They must save half of a rank's peers, and this many more.
constexpr int least_peers_saved = 16;
constexpr int most_passes = 4;
/// With less than this from each rank, the network's time is too short to gain from combining.
constexpr std::uint64_t least_bytes_to_combine = 256 << 10;
/// Combining pays for a second hop if it leaves no more than this share of the bytes.
constexpr double share_that_pays_a_hop = 0.6;
/// A gateway stops combining if more than this share is left of its first `trial_bytes`.
constexpr double share_that_pays_combining = 0.8;
constexpr std::uint64_t trial_bytes = 1 << 20;

class Exchange {
 public:
  Exchange(Runtime& runtime, BlockStore& store, FunctionRef<int(std::size_t)> owner)
      : runtime_(runtime), comm_(runtime.comm), store_(store), owner_(owner) {}

  /// Lets gateways combine. `buckets` must be those that have the store.
  void allow_combining(Buckets& buckets, const Recombine& recombine) {
    buckets_ = &buckets;
    recombine_ = &recombine;
  }

  void run() {
    if (comm_.size() == 1) return;
    const PhaseTimer timer(runtime_.recorder, Phase::exchanging);
    if (!runtime_.host_routes) runtime_.host_routes = std::make_shared<HostRoutes>(runtime_);
    const Destinations bytes = count_bytes();
    runtime_.recorder.stage().bytes_kept += bytes.own_rank;
    if (!goes_by_host(bytes.other_hosts))
      return move_lists(runtime_, nullptr, store_,
                        [&](std::size_t list) { return std::optional(owner_(list)); });

    ++runtime_.recorder.stage().shuffles_by_host;
    move_to_gateways([](std::size_t /*list*/) { return true; });
    if (buckets_ != nullptr) combine_at_gateway();
    for (int pass = 0; pass < routes().passes(); ++pass) {
      move_lists(runtime_, &routes().rail(pass), store_, [&](std::size_t list) {
        return owner_(list) == comm_.rank() ? std::nullopt : routes().rail_member(pass, owner_(list));
      });
    }
  }

 private:
  /// This rank's bytes, by where they must go.
  struct Destinations {
    std::uint64_t own_rank = 0;
    std::uint64_t other_hosts = 0;
  };

  HostRoutes& routes() const { return *runtime_.host_routes; }
  int owner_of_bucket(std::size_t bucket) const { return owner_(Buckets::list(bucket, Section::first)); }

  Destinations count_bytes() {
    Destinations bytes;
    for (std::size_t list = 0; list < store_.lists(); ++list) {
      for (const BlockStore::Shape& shape : store_.shapes(list)) {
        const int owner = owner_(list);
        if (owner == comm_.rank()) bytes.own_rank += shape.transfer_bytes();
        if (routes().distance_to(owner) != 0) bytes.other_hosts += shape.transfer_bytes();
      }
    }
    return bytes;
  }

  bool goes_by_host(std::uint64_t bytes_to_other_hosts) {
    const ShuffleRoute::Kind kind = runtime_.shuffle_route.kind;
    if (kind == ShuffleRoute::Kind::flat || routes().hosts() == 1 || routes().most_ranks_on_a_host() == 1)
      return false;
    if (kind == ShuffleRoute::Kind::by_host) return true;
    const int peers_by_host = routes().hosts() * routes().passes() + routes().most_ranks_on_a_host();
    const bool saves_peers = comm_.size() >= 2 * peers_by_host + least_peers_saved;
    if (routes().passes() > most_passes || (!saves_peers && buckets_ == nullptr)) return false;

    const std::uint64_t bytes_per_rank = comm_.sum(bytes_to_other_hosts) / comm_.size();
    const std::uint64_t flat_message_bytes =
        std::min<std::uint64_t>(bytes_per_rank, *runtime_.options.round_bytes) / comm_.size();
    if (saves_peers && flat_message_bytes < small_message_bytes) return true;
    return buckets_ != nullptr && bytes_per_rank >= least_bytes_to_combine && ranks_share_keys();
  }

  /// Each host combines one bucket as a sample. The combiners stay at its gateway, and leave from there by
  /// either route. Buckets are picked by hash, so an empty sample means few keys, which ranks are likely to
  /// share.
  bool ranks_share_keys() {
    const std::optional<std::size_t> sample = first_bucket_for_the_next_host();
    move_to_gateways([&](std::size_t list) { return list / Buckets::sections == sample; });
    std::array<std::uint64_t, 2> bytes{};
    if (sample && routes().is_gateway_to(owner_of_bucket(*sample))) bytes = combine(*sample);
    comm_.sum(bytes);
    const auto [before, after] = bytes;
    return static_cast<double>(after) <= share_that_pays_a_hop * static_cast<double>(before);
  }

  std::optional<std::size_t> first_bucket_for_the_next_host() const {
    std::optional<std::size_t> found;
    int least_distance = routes().hosts();
    for (std::size_t bucket = 0; bucket < store_.lists() / Buckets::sections;
         bucket += buckets_->per_partition()) {
      const int distance = routes().distance_to(owner_of_bucket(bucket));
      if (distance == 0 || distance >= least_distance) continue;
      found = bucket;
      least_distance = distance;
    }
    return found;
  }

  void move_to_gateways(FunctionRef<bool(std::size_t)> moves) {
    routes().connect(comm_);
    move_lists(runtime_, &routes().own_host(), store_, [&](std::size_t list) {
      return moves(list) ? std::optional(routes().gateway_to(owner_(list))) : std::nullopt;
    });
  }

  void combine_at_gateway() {
    std::uint64_t all_before = 0;
    std::uint64_t all_after = 0;
    for (std::size_t bucket = 0; bucket < store_.lists() / Buckets::sections; ++bucket) {
      if (routes().distance_to(owner_of_bucket(bucket)) == 0) continue;
      const auto [before, after] = combine(bucket);
      all_before += before;
      all_after += after;
      if (all_before >= trial_bytes &&
          static_cast<double>(all_after) > share_that_pays_combining * static_cast<double>(all_before))
        return;
    }
  }

  /// Returns the bucket's bytes before and after.
  std::array<std::uint64_t, 2> combine(std::size_t bucket) {
    const std::uint64_t before = buckets_->bytes(bucket);
    if (before == 0) return {};
    const PhaseTimer timer(runtime_.recorder, Phase::combining);
    (*recombine_)(*buckets_, bucket);
    return {before, buckets_->bytes(bucket)};
  }

  Runtime& runtime_;
  Communicator& comm_;
  BlockStore& store_;
  FunctionRef<int(std::size_t)> owner_;
  Buckets* buckets_ = nullptr;
  const Recombine* recombine_ = nullptr;
};

}  // namespace

void exchange(Runtime& runtime, BlockStore& store, FunctionRef<int(std::size_t)> owner) {
  Exchange(runtime, store, owner).run();
}

void exchange(Runtime& runtime, Buckets& buckets, const Placement& placement, const Recombine& recombine) {
  if (buckets.delivered) return;
  const auto owner = [&](std::size_t list) { return placement.owner(buckets.partition_of_list(list)); };
  Exchange exchange(runtime, buckets.store(), owner);
  if (recombine) exchange.allow_combining(buckets, recombine);
  exchange.run();
}

}  // namespace fanin::detail
