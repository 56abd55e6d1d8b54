#include "fanin/partitioner.hpp"

#include <fmt/format.h>

namespace fanin {
namespace detail {
namespace {

class HashRule final : public PartitionRule {
 public:
  using PartitionRule::PartitionRule;
  const char* name() const override { return "hash"; }
  bool equals(const PartitionRule& other) const override {
    return dynamic_cast<const HashRule*>(&other) != nullptr;
  }
};

}  // namespace

void throw_bad_partition(long long partition, int partitions, const std::string& key) {
  throw Error(fmt::format("the partitioner chose partition {} for the key {}, but has only 0 to {}",
                          partition, key, partitions - 1));
}

}  // namespace detail

bool Partitioner::operator==(const Partitioner& other) const {
  return rule_ == other.rule_ || (num_partitions() == other.num_partitions() && rule_->equals(*other.rule_));
}

HashPartitioner::HashPartitioner(int partitions)
    : Partitioner(std::make_shared<detail::HashRule>(partitions)) {}

}  // namespace fanin
