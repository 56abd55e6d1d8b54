#include "table/join/join.hpp"

#include "fanin/detail/dataset/shuffle_node.hpp"
#include "fanin/detail/shuffle/exchange.hpp"
#include "table/join/dense_join.hpp"
#include "table/join/join_buckets.hpp"
#include "table/rows/sorted_rows.hpp"
#include "table/rows/stored.hpp"

namespace fanin::table {
namespace {

using detail::Buckets;
using detail::Node;
using detail::NodePtr;

/// The right side's records, on the ranks that read them. The first ones share a list, so that a small table
/// does not open a page for every bucket.
struct RightSide {
  static constexpr std::uint64_t most_head_bytes = 4 << 20;

  explicit RightSide(detail::Runtime& runtime)
      : head(runtime.memory, 1),
        buckets(std::make_unique<Buckets>(runtime.memory, runtime.comm.size(),
                                          Buckets::fan_out(runtime.memory.budget(), runtime.comm.size()))) {}

  void read(Node& node, const JoinSpec& spec, bool steals) {
    detail::Runtime& runtime = node.runtime();
    JoinRouter router(spec, right_section);
    bool head_is_full = false;
    each_partition(node, steals, [&](int partition) {
      each_batch(node, partition, [&](const io::Batch& batch) {
        const detail::PhaseTimer timer(runtime.recorder, Phase::combining);
        head_is_full = head_is_full || head.bytes(0) > most_head_bytes;
        rows += head_is_full ? router.add(batch, *buckets) : router.add(batch, head, 0);
      });
    });
    runtime.recorder.stage().shuffle_records += rows;
    each_list([&](detail::BlockStore& store, std::size_t list) { bytes += store.bytes(list); });
    rows = runtime.comm.sum(rows);
    bytes = runtime.comm.sum(bytes);
  }

  template <class Visit>
  void each_list(Visit visit) {
    visit(head, 0);
    for (std::size_t list = 0; list < buckets->store().lists(); ++list) visit(buckets->store(), list);
  }

  detail::BlockStore head;
  std::unique_ptr<Buckets> buckets;
  std::uint64_t rows = 0;  ///< On all ranks together, as are the bytes.
  std::uint64_t bytes = 0;
};

/// The whole right side, on every rank. It is indexed when the left side shows which way it needs.
class BroadcastIndex {
 public:
  BroadcastIndex(const JoinSpec& spec, detail::Memory& memory) : hashed_(spec), charge_(memory) {}

  void fill(RightSide& right, detail::Communicator& comm) {
    detail::ByteBuffer own;
    right.each_list([&](detail::BlockStore& store, std::size_t list) {
      store.read(list, [&](std::string_view block) { own.append(block); });
      store.clear(list);
    });
    records_ = comm.all_gather(own.view());
    record_bytes_ = right.bytes;
    charge_.set(record_bytes_);
  }

  void probe(const io::Batch& left, std::size_t budget, VisitBatch visit) {
    if (dense_.probe(left, budget, visit)) return charge_.set(bytes());
    if (!records_.empty()) {
      dense_.build_no_more();
      PackedRows scratch(hashed_.spec().right_width);
      for (detail::ByteBuffer& records : std::exchange(records_, {}))
        add_records(hashed_, std::exchange(records, {}).view(), scratch);
      record_bytes_ = 0;
      charge_.set(bytes());
    }
    flatten_(left, [&](const io::Batch& plain) { hashed_.probe(plain, budget, visit); });
  }

 private:
  std::size_t bytes() const { return record_bytes_ + hashed_.bytes() + dense_.bytes(); }

  std::vector<detail::ByteBuffer> records_;  ///< Until they are hashed.
  std::size_t record_bytes_ = 0;
  JoinIndex hashed_;
  DenseJoin dense_{hashed_.spec(), records_};
  io::BatchFlattener flatten_;
  detail::Charge charge_;
};

NodePtr broadcast_join(const NodePtr& left, std::shared_ptr<BroadcastIndex> right) {
  detail::Runtime& runtime = left->runtime();
  return transformed(
      left, "broadcast join", [right = std::move(right), &runtime](const io::Batch& batch, VisitBatch visit) {
        right->probe(batch, runtime.memory.budget().working_set(), [&](const io::Batch& result) {
          runtime.comm.check();
          visit(result);
        });
      });
}

NodePtr shuffled_join(const NodePtr& left, std::shared_ptr<RightSide> right, const JoinSpec& spec,
                      JoinNeeds needs, const ResultOrigin& origin) {
  detail::Runtime& runtime = left->runtime();
  NodePtr node = make_node(left->session(),
                           {.name = "join",
                            .parents = {{left, true}},
                            .placement = {runtime.comm.size(), runtime.comm.size()},
                            .by_key = true},
                           [spec, origin](Node& self, int partition, detail::Sink sink) {
                             JoinReducer(spec, origin, self.runtime().memory)
                                 .reduce(*self.buckets, partition, [&](const io::Batch& batch) {
                                   self.runtime().comm.check();
                                   emit_batch(sink, batch);
                                 });
                           });
  node->set_stage({[right = std::move(right), spec, origin, read_twice = needs.read_twice,
                    steals = needs.steals](Node& self) {
                     detail::Runtime& runtime = self.runtime();
                     if (!right->buckets)
                       throw Error("a join has failed, and cannot go on: call rows() on its table again");
                     std::unique_ptr<Buckets> buckets = std::move(right->buckets);
                     JoinReducer scatterer(spec, origin, runtime.memory);
                     right->head.read(0, [&](std::string_view records) {
                       for (detail::ByteReader block(records); !block.done();)
                         scatterer.scatter(right_section, block, *buckets);
                     });
                     right->head.clear(0);
                     JoinRouter router(spec, left_section);
                     each_partition(self.parent(), steals, [&](int partition) {
                       each_batch(self.parent(), partition, [&](const io::Batch& batch) {
                         const detail::PhaseTimer timer(runtime.recorder, Phase::combining);
                         runtime.recorder.stage().shuffle_records += router.add(batch, *buckets);
                       });
                     });
                     exchange(runtime, *buckets, self.placement());
                     runtime.recorder.stage().shuffles += 2;
                     buckets->read_once = !read_twice;
                     self.buckets = std::move(buckets);
                   },
                   true});
  return node;
}

/// Numbers the left rows before the shuffle, and sorts the result by that.
NodePtr ordered_shuffled_join(const NodePtr& left, std::shared_ptr<RightSide> right, JoinSpec spec,
                              JoinNeeds needs, const ResultOrigin& origin) {
  constexpr int row_bits = 40;
  const SortSpec order{
      .keys = {{spec.outputs.size(), {}}}, .width = spec.outputs.size(), .read_twice = needs.read_twice};
  spec.outputs.push_back({.left = spec.left_width++});
  const NodePtr positions =
      numbered(left, [](int partition) { return std::uint64_t(partition) << row_bits; });
  return sorted_rows(shuffled_join(positions, std::move(right), spec, {.steals = needs.steals}, origin),
                     order, origin);
}

}  // namespace

NodePtr join_rows(Execution& execution, const NodePtr& left, const NodePtr& right, const JoinSpec& spec,
                  JoinNeeds needs, const ResultOrigin& origin) {
  execution.check_width(spec.left_width + spec.right_width);
  if (execution.only_explains()) return left;
  detail::Runtime& runtime = execution.runtime();
  const NodePtr right_rows = resumable(execution, right, spec.right_width, origin);
  const auto side = std::make_shared<RightSide>(runtime);
  std::shared_ptr<BroadcastIndex> index;
  right_rows->run_action("read the joined table", [&] {
    side->read(*right_rows, spec, needs.steals && !spec.multiplies());
    // The unmatched rows of a full join are known only once all ranks have probed.
    if (spec.kind == JoinKind::full || side->rows > detail::GroupIndex::most_groups) return;
    if (side->rows > 1 && !execution.reserve_broadcast(JoinIndex::estimate(spec, side->rows, side->bytes)))
      return;
    index = std::make_shared<BroadcastIndex>(spec, runtime.memory);
    index->fill(*side, runtime.comm);
  });
  if (!index) {
    const NodePtr left_rows = resumable(execution, left, spec.left_width, origin);
    return needs.left_order ? ordered_shuffled_join(left_rows, side, spec, needs, origin)
                            : shuffled_join(left_rows, side, spec, needs, origin);
  }

  execution.next_checkpoint();  // That of the left side, so that later stages keep their folders.
  NodePtr node = broadcast_join(left, std::move(index));
  node->define(right->definition());
  node->define(
      detail::hash_key(std::tuple(static_cast<int>(spec.kind), spec.keys(), spec.missing_keys_match)));
  for (const JoinSpec::Output& output : spec.outputs)
    node->define(detail::hash_key(std::pair(output.left, output.right)));
  return node;
}

}  // namespace fanin::table
