#include "fanin/detail/dataset/narrow.hpp"

#include <fmt/format.h>

#include <cmath>
#include <numeric>

#include "fanin/detail/shuffle/exchange.hpp"

namespace fanin::detail {

// Both kinds of sample are a Poisson process along the records, so the cost is that of the records drawn.
// A record is hit at least once with probability 1 - exp(-rate).
Sampler::Sampler(double fraction, bool with_replacement, std::uint64_t seed)
    : rate_(with_replacement ? fraction : -std::log1p(-fraction)),
      with_replacement_(with_replacement),
      seed_(seed) {
  if (!(fraction >= 0) || fraction > (with_replacement ? 1e9 : 1)) {
    throw usage_error(fmt::format("a sample's fraction cannot be {}", fraction));
  }
}

void Sampler::start(int partition) {
  state_ = hash_words(seed_, partition);
  offset_ = 0;
  advance();
}

void Sampler::advance() {
  const double uniform = (static_cast<double>(hash_words(++state_) >> 12) + 0.5) * 0x1p-52;
  const double position = offset_ - std::log(uniform) / rate_;
  gap_ = position < 0x1p63 ? static_cast<std::uint64_t>(position) : UINT64_MAX;
  offset_ = position - std::floor(position);
}

std::uint64_t Sampler::draw() {
  if (!with_replacement_) {
    offset_ = 0;
    advance();
    return 1;
  }
  std::uint64_t copies = 0;
  for (; gap_ == 0; advance()) ++copies;
  --gap_;
  return copies;
}

void count_partitions_first(Node& node, std::shared_ptr<std::vector<std::uint64_t>> starts) {
  node.set_stage({[starts = std::move(starts)](Node& self) {
                    starts->assign(self.partitions(), 0);
                    for (const int partition : self.own_partitions()) {
                      if (partition + 1 == self.partitions()) break;  // Nothing comes after the last.
                      self.parent().compute(
                          partition, [&](RecordSpan batch) { (*starts)[partition + 1] += batch.size; });
                    }
                    self.runtime().comm.sum(*starts);
                    std::partial_sum(starts->begin(), starts->end(), starts->begin());
                  },
                  false});
}

NodePtr coalesce_node(const NodePtr& parent, int partitions, RecordFormat format) {
  const int total = parent->partitions();
  const int count = std::min(checked_partitions(partitions), total);
  const auto first_of = [=](int partition) { return static_cast<int>(slice_start(total, partition, count)); };

  // A new partition lives where the middle one of its members does. The others are moved there if need be.
  std::vector<int> owners;
  std::vector<int> destinations;
  for (int partition = 0; partition < count; ++partition) {
    owners.push_back(parent->placement().owner((first_of(partition) + first_of(partition + 1) - 1) / 2));
    destinations.resize(first_of(partition + 1), owners.back());
  }
  const auto arrived = std::make_shared<std::optional<BlockStore>>();  // A list for each member.
  NodePtr node = make_node(
      parent->session(), {.name = "coalesce", .parents = {{parent}}, .placement = Placement(owners)},
      [=](Node& self, int partition, Sink sink) {
        for (int member = first_of(partition); member < first_of(partition + 1); ++member) {
          if (self.parent().placement().owner(member) == self.runtime().comm.rank()) {
            self.parent().compute(member, sink);
          } else {
            format.read(**arrived, member, sink);
          }
        }
      });
  node->define_argument(partitions);
  const Placement moved(destinations);
  if (moved == parent->placement()) return node;
  node->set_stage({[moved, format, arrived](Node& self) {
                     BlockStore& store = arrived->emplace(self.runtime().memory, moved.partitions());
                     for (const int member : self.parent().own_partitions()) {
                       if (moved.owner(member) == self.runtime().comm.rank()) continue;
                       self.parent().compute(member,
                                             [&](RecordSpan batch) { format.write(store, member, batch); });
                     }
                     exchange(self.runtime(), store,
                              [&](std::size_t member) { return moved.owner(static_cast<int>(member)); });
                   },
                   false});
  return node;
}

}  // namespace fanin::detail
