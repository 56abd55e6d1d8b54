#include "fanin/detail/dataset/shuffle_node.hpp"

#include <fmt/format.h>

namespace fanin::detail {
namespace {

int most_partitions_of(std::initializer_list<const Node*> nodes) {
  return std::ranges::max(nodes, {}, &Node::partitions)->partitions();
}

}  // namespace

Partitioner choose_partitioner(const ShuffleOptions& options, std::initializer_list<const Node*> parents) {
  if (options.partitioner && options.partitions)
    throw usage_error("give either a partitioner or a number of partitions");
  if (options.partitioner) return options.partitioner;
  if (options.partitions) return HashPartitioner(*options.partitions);
  Partitioner widest;
  for (const Node* parent : parents) {
    if (parent->partitioner().num_partitions() > widest.num_partitions()) widest = parent->partitioner();
  }
  if (widest && most_partitions_of(parents) < 10 * widest.num_partitions()) return widest;
  return HashPartitioner(default_partitions(parents));
}

int default_partitions(std::initializer_list<const Node*> parents) {
  const int ranks = (*parents.begin())->runtime().comm.size();
  return std::clamp(most_partitions_of(parents), ranks, std::max(1024, ranks));
}

void define_partitioning(Node& node, const ShuffleOptions& options) {
  if (options.partitions) node.define_argument(*options.partitions);
  if (const PartitionRule* rule = options.partitioner.rule().get())
    node.define_argument(hash_key(std::tuple(hash_bytes(rule->name()), rule->partitions(), rule->arguments)));
}

void refuse_checkpoint(const ShuffleOptions& options, const char* name) {
  if (!options.checkpoint.empty())
    throw usage_error(fmt::format("{} cannot be resumed from a checkpoint folder", name));
}

NodePtr shuffle_node(ShuffleSpec spec, Closure<void(Node&, Buckets&)> map, Compute reduce) {
  const auto session = spec.parents.front().node->session();
  Buckets::check_fit(session->runtime.memory.budget(), spec.partitions);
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
  Node::Stage stage{
      [map = std::move(map), recombine = std::move(spec.recombine), per_partition, shuffles](Node& self) {
        Runtime& runtime = self.runtime();
        auto buckets = std::make_unique<Buckets>(runtime.memory, self.partitions(), per_partition);
        map.call(self, *buckets);
        exchange(runtime, *buckets, self.placement(),
                 recombine ? std::bind_front(std::cref(recombine), std::ref(self)) : Recombine());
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

std::string group_too_large(const std::string& key, const std::string& limit, const char* remedy) {
  return fmt::format(
      "the values of key {} cannot grow within {}, half of a rank's memory budget: {}, or raise {}", key,
      limit, remedy, setting("memory"));
}

}  // namespace fanin::detail
