#pragma once

#include <memory>
#include <span>
#include <string>
#include <typeinfo>
#include <vector>

#include "fanin/detail/base/function_ref.hpp"
#include "fanin/detail/combine/buckets.hpp"
#include "fanin/detail/comm/placement.hpp"
#include "fanin/detail/dataset/lineage.hpp"
#include "fanin/detail/dataset/session.hpp"
#include "fanin/partitioner.hpp"

namespace fanin::io {
class Source;
}

namespace fanin::detail {

/// From 1 to `batch_rows` records of a type that both ends know. The receiver may move from them.
struct RecordSpan {
  void* data;
  std::size_t size;

  template <class T>
  RecordSpan(std::span<T> records) : data(records.data()), size(records.size()) {}
  template <class T>
  std::span<T> as() const {
    return {static_cast<T*>(data), size};
  }
};
using Sink = FunctionRef<void(RecordSpan)>;

/// A callable that is owned, and need not be copyable.
template <class Signature>
struct Closure {
  template <class F>
  Closure(F function)
      : object(new F(std::move(function)), [](void* owned) { delete static_cast<F*>(owned); }),
        call(*static_cast<F*>(object.get())),
        type(typeid(F).name()) {}

  std::unique_ptr<void, void (*)(void*)> object;
  FunctionRef<Signature> call;
  const char* type;
};

/// How records of one type are kept in blocks.
struct RecordFormat {
  void (*write)(BlockStore& store, std::size_t list, RecordSpan batch);
  void (*read)(BlockStore& store, std::size_t list, Sink sink);
};

class Node;
using NodePtr = std::shared_ptr<Node>;
using Compute = Closure<void(Node& self, int partition, Sink sink)>;

/// The hosts that have a partition's files.
using HostFinder = std::function<std::vector<std::string>(int)>;

struct NodeSpec {
  struct Parent {
    NodePtr node;
    bool shuffle = false;
  };

  const char* name;
  std::vector<Parent> parents;
  Placement placement;
  Partitioner partitioner;
  bool by_key = false;
  /// Tells apart nodes that differ in nothing else, so that ranks notice when they work on different ones.
  std::uint64_t identity = 0;
  std::shared_ptr<const HostFinder> hosts;
  std::shared_ptr<const io::Source> files;  ///< If the node is a file source.
  bool narrow = false;                      ///< Each partition is made from the same one of its only parent.
};

/// One step of a lineage, without its type: what a `Dataset<T>` points to.
class Node {
 public:
  /// Collective work that runs once, before any partition is computed.
  struct Stage {
    Closure<void(Node& self)> run;
    bool replaces_parents;            ///< They are let go of afterwards, with whatever they keep.
    std::vector<NodePtr> also_needs;  ///< Nodes whose stages must run first, beside the parents.
  };

  Node(std::shared_ptr<Session> session, NodeSpec spec, Compute compute);
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;
  ~Node();

  const std::shared_ptr<Session>& session() const { return session_; }
  Runtime& runtime() const { return session_->runtime; }
  const Lineage& lineage() const { return *lineage_; }
  const Placement& placement() const { return spec_.placement; }
  int partitions() const { return spec_.placement.partitions(); }
  const Partitioner& partitioner() const { return spec_.partitioner; }
  /// In rising order. The list is made on first use, so that a long lineage does not hold one in each node.
  const std::vector<int>& own_partitions() const;
  /// Frees that list, unless an action may be walking it.
  void forget_own_partitions();
  Node& parent(std::size_t index = 0) const { return *spec_.parents[index].node; }
  std::vector<std::string> hosts(int partition) const;
  const std::shared_ptr<const HostFinder>& host_finder() const { return spec_.hosts; }

  /// The files that the partitions come from, if any rank that can read a partition's files can also compute
  /// it. Null if a rank keeps something for its own partitions on the way, as a cache or a shuffle does.
  const io::Source* movable_files() const;

  /// What the records are made from and how, as far as that can be seen: the same in every run of a program,
  /// on any ranks. Nothing if the input cannot be recognised again.
  std::optional<std::uint64_t> definition() const { return definition_; }
  /// Adds to that, before the node has children.
  void define(std::optional<std::uint64_t> part);
  /// A hash of the counts, zeros and partitioners that were given to this node and its ancestors. They are
  /// apart from the definition, by which alone release 0.1.0 knew its checkpoints.
  std::uint64_t arguments() const { return arguments_; }
  void define_argument(std::uint64_t argument) { arguments_ = hash_words(arguments_, argument); }
  /// Whether the partitions' contents may depend on the ranks.
  bool follows_shuffle() const { return follows_shuffle_; }

  void set_stage(Stage stage) {
    stage_ = std::make_unique<Stage>(std::move(stage));
    ever_staged_ = true;
  }
  /// What the stage has made, if it is a shuffle.
  std::unique_ptr<Buckets> buckets;

  void cache(RecordFormat format);
  void unpersist();
  bool in_cache() const { return cache_ != nullptr; }

  /// Runs the stages that this node still needs, then `body` as a stage of its own. Collective.
  void run_action(const char* name, FunctionRef<void()> body);

  /// Pushes one of this rank's partitions to `sink`. For use inside an action.
  void compute(int partition, Sink sink);
  template <class T, class Visit>
  void each_batch(int partition, Visit&& visit) {
    compute(partition, [&](RecordSpan batch) { visit(batch.as<T>()); });
  }
  /// The same for all of this rank's partitions.
  template <class T, class Visit>
  void each_batch(Visit&& visit) {
    for (const int partition : own_partitions()) each_batch<T>(partition, visit);
  }

 private:
  friend class Handle;

  void prepare();
  void run_stage();
  void fill_cache();
  int begin_stage(const std::string& name, bool reads_parents);
  void release_parents_if_unneeded();

  std::shared_ptr<Session> session_;  // First, so that it outlives all that points into it.
  NodeSpec spec_;
  Compute compute_;
  std::shared_ptr<Lineage> lineage_;
  mutable std::optional<std::vector<int>> own_partitions_;
  std::uint64_t fingerprint_;
  std::optional<std::uint64_t> definition_;
  std::uint64_t arguments_ = 0;
  bool follows_shuffle_;
  bool ever_staged_ = false;
  std::unique_ptr<Stage> stage_;
  std::optional<RecordFormat> cache_format_;
  std::unique_ptr<BlockStore> cache_;
  int result_stage_ = -1;  ///< The stage whose result stands in for the parents.
  int cache_stage_ = -1;
  int handles_ = 0;
};

/// A user's reference to a node. When the last one is gone nobody can `unpersist` it any more, so a cached
/// node lets go of its ancestors. That keeps a loop of `data = data.map(f).cache()` in constant memory.
class Handle {
 public:
  explicit Handle(NodePtr node);
  Handle(const Handle& other) : Handle(other.node_) {}
  Handle& operator=(Handle other) noexcept {
    node_.swap(other.node_);
    return *this;
  }
  ~Handle();

  Node* operator->() const { return node_.get(); }
  Node& operator*() const { return *node_; }
  operator const NodePtr&() const { return node_; }

 private:
  NodePtr node_;
};

/// Calls `visit` for each of `node`'s partitions on exactly one rank. That is its owner, unless `steals` is
/// set: idle ranks then take partitions of files from slower ones, and the call is collective.
void each_partition(Node& node, bool steals, FunctionRef<void(int)> visit);

NodePtr make_node(const std::shared_ptr<Session>& session, NodeSpec spec, Compute compute);
/// Makes a user's function a part of a new node's definition.
template <class F>
NodePtr defined_by(NodePtr node) {
  node->define(hash_bytes(typeid(F).name()));
  return node;
}

/// A node whose partitions are made from those of `parent`, one by one.
NodePtr narrow_node(const NodePtr& parent, const char* name, bool keeps_partitioner, Compute compute,
                    bool by_key = false);

}  // namespace fanin::detail
