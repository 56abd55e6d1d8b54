// `union_with`. Calling it in a loop builds a chain as deep as the loop is long. To keep time and memory
// linear, no step copies the chain, and a partition is computed directly from the dataset that has it.

#include <fmt/format.h>

#include <algorithm>
#include <climits>

#include "fanin/detail/dataset/narrow.hpp"

namespace fanin::detail {
namespace {

constexpr std::string_view union_name = "union_with";

/// The hosts of a union's partitions, by the datasets that it is made of.
struct UnionHosts {
  struct Part {
    std::shared_ptr<const HostFinder> finder;
    int partitions;
  };
  SharedList<Part> parts;

  static SharedList<Part> parts_of(const Node& node) {
    const auto& finder = node.host_finder();
    if (const auto* hosts = finder ? finder->target<UnionHosts>() : nullptr) return hosts->parts;
    if (node.partitions() == 0) return {};
    const Part whole{finder, node.partitions()};
    return SharedList<Part>({&whole, 1});
  }

  std::vector<std::string> operator()(int partition) const {
    std::ptrdiff_t part = 0;
    while (partition >= parts[part].partitions) partition -= parts[part++].partitions;
    return parts[part].finder ? (*parts[part].finder)(partition) : std::vector<std::string>();
  }
};

/// A dataset at the bottom of a chain of unions.
struct Member {
  Node* node;
  int first_partition;  ///< In the whole.
};

/// Computes a union's partitions straight from its members.
class UnionOfMembers {
 public:
  void operator()(Node& self, int partition, Sink sink) {
    auto members = members_.lock();
    if (!members) {
      members_ = members = std::make_shared<const std::vector<Member>>(find_members(self));
      self.session()->keep_for_stage(members);  // By the next stage, a part of the chain may be cached.
    }
    if (zips(self)) {
      for (const Member& member : *members) member.node->compute(partition, sink);
    } else {
      const Member& member =
          *std::prev(std::ranges::upper_bound(*members, partition, {}, &Member::first_partition));
      member.node->compute(partition - member.first_partition, sink);
    }
  }

 private:
  static bool zips(const Node& node) { return static_cast<bool>(node.partitioner()); }

  static std::vector<Member> find_members(Node& whole) {
    std::vector<Member> members;
    int partitions = 0;
    for (std::vector<Node*> open{&whole.parent(1), &whole.parent(0)}; !open.empty();) {
      Node* node = open.back();
      open.pop_back();
      if (node->partitions() == 0) continue;
      if (node->lineage().name == union_name && !node->in_cache() && zips(*node) == zips(whole)) {
        open.insert(open.end(), {&node->parent(1), &node->parent(0)});
      } else {
        members.push_back({node, partitions});
        if (!zips(whole)) partitions += node->partitions();
      }
    }
    return members;
  }

  std::weak_ptr<const std::vector<Member>> members_;
};

}  // namespace

NodePtr union_node(const NodePtr& first, const NodePtr& second) {
  NodeSpec spec{.name = union_name.data(), .parents = {{first}, {second}}};
  if (first->partitioner() && first->partitioner() == second->partitioner()) {
    spec.placement = first->placement();
    spec.partitioner = first->partitioner();
  } else {
    const std::int64_t partitions = std::int64_t{first->partitions()} + second->partitions();
    if (partitions > INT_MAX) throw usage_error(fmt::format("a union cannot have {} partitions", partitions));
    first->runtime().memory.budget().check_partitions(partitions,
                                                      3 * sizeof(Member) + sizeof(UnionHosts::Part));
    spec.placement = Placement::joined(first->placement(), second->placement());
    if (first->host_finder() || second->host_finder()) {
      spec.hosts = std::make_shared<HostFinder>(
          UnionHosts{UnionHosts::parts_of(*first) + UnionHosts::parts_of(*second)});
    }
  }
  for (const NodePtr& part : {first, second}) part->forget_own_partitions();
  return make_node(first->session(), std::move(spec), UnionOfMembers());
}

}  // namespace fanin::detail
