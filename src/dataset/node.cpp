#include "fanin/detail/dataset/node.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>

// Lineages can be many thousands of nodes deep, so nothing here recurses over them.

namespace fanin::detail {

Node::Node(std::shared_ptr<Session> session, NodeSpec spec, Compute compute)
    : session_(std::move(session)),
      spec_(std::move(spec)),
      compute_(std::move(compute)),
      lineage_(std::make_shared<Lineage>(Lineage{.id = session_->next_dataset_id(),
                                                 .name = spec_.name,
                                                 .partitions = partitions(),
                                                 .partitioner = spec_.partitioner.name(),
                                                 .by_key = spec_.by_key})),
      // Not the id: a rank may make datasets that the others do not, to explain them, say.
      fingerprint_(hash_words(hash_words(hash_bytes(compute_.type), spec_.identity), partitions())),
      definition_(hash_bytes(spec_.name)),
      follows_shuffle_(spec_.by_key) {
  for (const auto& [parent, shuffle] : spec_.parents) {
    if (parent->session_ != session_)
      throw usage_error(fmt::format("{} needs datasets of one context", spec_.name));
    lineage_->add_parent(parent->lineage_, shuffle);
    fingerprint_ = hash_words(fingerprint_, parent->fingerprint_);
    define(parent->definition_);
    define_argument(parent->arguments_);
    follows_shuffle_ |= parent->follows_shuffle_;
  }
}

Node::~Node() {
  buckets.reset();
  std::vector<NodeSpec::Parent> doomed = std::move(spec_.parents);
  while (!doomed.empty()) {
    const NodePtr node = std::move(doomed.back().node);
    doomed.pop_back();
    if (node.use_count() == 1)
      std::ranges::move(std::exchange(node->spec_.parents, {}), std::back_inserter(doomed));
  }
}

const std::vector<int>& Node::own_partitions() const {
  if (!own_partitions_) own_partitions_ = spec_.placement.owned_by(runtime().comm.rank());
  return *own_partitions_;
}

void Node::forget_own_partitions() {
  if (!session_->in_action()) own_partitions_.reset();
}

std::vector<std::string> Node::hosts(int partition) const {
  if (partition < 0 || partition >= partitions()) {
    throw usage_error(fmt::format("there is no partition {} among {}", partition, partitions()));
  }
  return spec_.hosts ? (*spec_.hosts)(partition) : std::vector<std::string>();
}

const io::Source* Node::movable_files() const {
  for (const Node* node = this; !node->cache_format_ && !node->ever_staged_; node = &node->parent()) {
    if (!node->spec_.narrow) return node->spec_.files.get();
  }
  return nullptr;
}

void Node::define(std::optional<std::uint64_t> part) {
  definition_ = definition_ && part ? std::optional(hash_words(*definition_, *part)) : std::nullopt;
}

void Node::cache(RecordFormat format) {
  cache_format_ = format;
  lineage_->cached = true;
}

void Node::unpersist() {
  cache_format_.reset();
  cache_.reset();
  lineage_->cached = false;
}

void Node::run_action(const char* name, FunctionRef<void()> body) {
  session_->collectively(
      name,
      [&] {
        prepare();
        begin_stage(name, false);
        body();
        for (const auto& [path, file] : runtime().bad_rows) file->complete();
      },
      fingerprint_);
}

void Node::compute(int partition, Sink sink) {
  if (!cache_) return compute_.call(*this, partition, sink);
  const std::vector<int>& own = own_partitions();
  cache_format_->read(*cache_, std::ranges::lower_bound(own, partition) - own.begin(), sink);
}

void Node::prepare() {
  struct Visit {
    Node* node;
    bool parents_ready;
  };
  // A node on the stack is kept alive by one beneath it, which has not yet let go of its parents.
  std::vector<Visit> stack{{this, false}};
  std::unordered_set<int> seen;
  while (!stack.empty()) {
    const auto [node, parents_ready] = stack.back();
    stack.pop_back();
    if (parents_ready) {
      if (node->stage_) node->run_stage();
      if (node->cache_format_) node->fill_cache();
    } else if (!node->cache_ && seen.insert(node->lineage_->id).second) {
      stack.push_back({node, true});
      for (std::size_t i = node->stage_ ? node->stage_->also_needs.size() : 0; i-- > 0;) {
        stack.push_back({node->stage_->also_needs[i].get(), false});
      }
      for (std::size_t i = node->spec_.parents.size(); i-- > 0;) stack.push_back({&node->parent(i), false});
    }
  }
}

// A stage counts as done only once all ranks have agreed that it is, so they never differ on what is left.

void Node::run_stage() {
  const int stage = begin_stage(spec_.name, true);
  stage_->run.call(*this);
  runtime().comm.barrier();
  if (stage_->replaces_parents) {
    spec_.parents.clear();
    result_stage_ = stage;
    lineage_->shuffled = true;
  }
  stage_.reset();
  session_->counters.share(runtime());
}

void Node::fill_cache() {
  const int stage = begin_stage(fmt::format("cache of {}", spec_.name), false);
  auto store = std::make_unique<BlockStore>(runtime().memory, own_partitions().size());
  for (std::size_t list = 0; list < own_partitions().size(); ++list) {
    compute(own_partitions()[list], [&](RecordSpan batch) { cache_format_->write(*store, list, batch); });
  }
  runtime().comm.barrier();
  cache_ = std::move(store);
  cache_stage_ = stage;
  release_parents_if_unneeded();
  session_->counters.share(runtime());
}

int Node::begin_stage(const std::string& name, bool reads_parents) {
  session_->release_stage_objects();
  std::vector<int> inputs;
  std::vector<const Node*> open{this};
  std::unordered_set<const Node*> seen;
  while (!open.empty()) {
    const Node* node = open.back();
    open.pop_back();
    if (const int stage = node->cache_ ? node->cache_stage_ : node->result_stage_; stage >= 0) {
      inputs.push_back(stage);
      continue;
    }
    for (const auto& parent : node->spec_.parents) {
      if (seen.insert(parent.node.get()).second) open.push_back(parent.node.get());
    }
  }
  return runtime().recorder.begin_stage(name, reads_parents ? parent().partitions() : partitions(),
                                        std::move(inputs));
}

void Node::release_parents_if_unneeded() {
  if (!cache_ || handles_ > 0) return;
  spec_.parents.clear();
  buckets.reset();
  compute_ = [](Node& /*self*/, int /*partition*/, Sink /*sink*/) {};
}

Handle::Handle(NodePtr node) : node_(std::move(node)) { ++node_->handles_; }

Handle::~Handle() {
  if (--node_->handles_ == 0 && node_.use_count() > 1) node_->release_parents_if_unneeded();
}

NodePtr make_node(const std::shared_ptr<Session>& session, NodeSpec spec, Compute compute) {
  return std::make_shared<Node>(session, std::move(spec), std::move(compute));
}

NodePtr narrow_node(const NodePtr& parent, const char* name, bool keeps_partitioner, Compute compute,
                    bool by_key) {
  return make_node(parent->session(),
                   {.name = name,
                    .parents = {{parent}},
                    .placement = parent->placement(),
                    .partitioner = keeps_partitioner ? parent->partitioner() : Partitioner(),
                    .by_key = by_key,
                    .hosts = parent->host_finder(),
                    .narrow = true},
                   std::move(compute));
}

}  // namespace fanin::detail
