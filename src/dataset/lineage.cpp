#include "fanin/detail/dataset/lineage.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

namespace fanin::detail {
namespace {

constexpr int deepest_lineage = 200;

/// Lists stages from the sources on. A stage is what runs without a shuffle in between.
class Explainer {
 public:
  std::string text;

  int stage_ending_in(const Lineage& last) {
    if (const auto known = stages_.find(last.id); known != stages_.end()) return known->second;
    std::string steps;
    std::set<int> listed;
    list_steps(last, steps, listed);
    const int stage = static_cast<int>(stages_.size());
    stages_[last.id] = stage;
    text += fmt::format("stage {}\n{}", stage, steps);
    return stage;
  }

 private:
  void list_steps(const Lineage& step, std::string& steps, std::set<int>& listed) {
    if (!listed.insert(step.id).second) return;
    std::string notes;
    for (const auto& [parent, shuffle] : step.parents) {
      if (shuffle) {
        notes += fmt::format("; shuffle of stage {}{}", stage_ending_in(*parent),
                             step.shuffled ? " (done, will be reused)" : "");
        continue;
      }
      list_steps(*parent, steps, listed);
      if (step.by_key) notes += fmt::format("; shuffle skipped: #{} has the same partitioner", parent->id);
    }
    if (step.cached) notes += "; cached";
    if (step.cut_short) notes += "; earlier steps are not recorded";
    const std::string partitioner = step.partitioner == "none" ? "" : " by " + step.partitioner;
    steps += fmt::format("  #{} {}: {} partition{}{}{}\n", step.id, step.name, step.partitions,
                         step.partitions == 1 ? "" : "s", partitioner, notes);
  }

  std::map<int, int> stages_;
};

}  // namespace

void Lineage::add_parent(std::shared_ptr<const Lineage> parent, bool shuffle) {
  if (parent->depth >= deepest_lineage) {
    auto stump = std::make_shared<Lineage>(*parent);
    stump->parents.clear();
    stump->depth = 0;
    stump->cut_short = true;
    parent = std::move(stump);
  }
  depth = std::max(depth, parent->depth + 1);
  parents.push_back({std::move(parent), shuffle});
}

std::vector<Dependency> Lineage::dependencies() const {
  std::vector<Dependency> links;
  links.reserve(parents.size());
  for (const auto& [parent, shuffle] : parents) links.push_back({parent->id, parent->name, shuffle});
  return links;
}

std::string Lineage::explain() const {
  Explainer explainer;
  explainer.stage_ending_in(*this);
  return explainer.text;
}

}  // namespace fanin::detail
