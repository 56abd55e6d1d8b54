#include "fanin/dataset/by_key.hpp"

#include <fmt/core.h>

namespace fanin::detail {

Partitioner choose_partitioner(const ShuffleOptions& options, std::initializer_list<const Node*> parents) {
  if (options.partitioner && options.partitions)
    throw usage_error("give either a partitioner or a number of partitions");
  if (options.partitioner) return options.partitioner;
  if (options.partitions) return HashPartitioner(*options.partitions);
  Partitioner widest;
  int most = 0;
  for (const Node* parent : parents) {
    if (parent->partitioner().num_partitions() > widest.num_partitions()) widest = parent->partitioner();
    most = std::max(most, parent->partitions());
  }
  if (widest && most < 10 * widest.num_partitions()) return widest;
  return HashPartitioner(std::max(most, (*parents.begin())->runtime().comm.size()));
}

void refuse_checkpoint(const ShuffleOptions& options, const char* name) {
  if (!options.checkpoint.empty())
    throw usage_error(fmt::format("{} cannot be resumed from a checkpoint folder", name));
}

NodePtr shuffle_node(ShuffleSpec spec, Closure<void(Node&, Buckets&)> map, Compute reduce) {
  const auto session = spec.parents.front().node->session();
  const auto shuffles = std::ranges::count(spec.parents, true, &NodeSpec::Parent::shuffle);
  const std::size_t per_partition =
      spec.bucketed ? Buckets::fan_out(session->runtime.memory.budget(), spec.partitions) : 1;
  NodePtr node = make_node(session,
                           {.name = spec.name,
                            .parents = std::move(spec.parents),
                            .placement = Placement(spec.partitions, session->runtime.comm.size()),
                            .partitioner = spec.partitioner,
                            .by_key = true},
                           std::move(reduce));
  Node::Stage stage{[map = std::move(map), per_partition, shuffles](Node& self) {
                      Runtime& runtime = self.runtime();
                      auto buckets =
                          std::make_unique<Buckets>(runtime.memory, self.partitions(), per_partition);
                      map.call(self, *buckets);
                      exchange(runtime, *buckets, self.placement());
                      self.buckets = std::move(buckets);
                      runtime.recorder.stage().shuffles += shuffles;
                    },
                    true};
  if (const auto* rule = dynamic_cast<const LearnsFirst*>(spec.partitioner.rule().get()))
    stage.also_needs.push_back(rule->learner);
  node->set_stage(std::move(stage));
  return node;
}

Compute read_buckets(RecordFormat format) {
  return [format](Node& self, int partition, Sink sink) {
    format.read(self.buckets->store(), Buckets::list(partition, Section::first), sink);
  };
}

std::string group_too_large(const std::string& key, const std::string& limit) {
  return fmt::format(
      "the values of key {} cannot grow within {}, half of a rank's memory budget: "
      "summarise them with aggregate_by_key, or raise the budget",
      key, limit);
}

}  // namespace fanin::detail
