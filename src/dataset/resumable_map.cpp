// A map side that can be resumed. Each rank saves on its own, and each part stands alone: it names some input
// partitions, and holds all that they added to the buckets. So any set of parts that do not overlap is valid.

#include <fmt/format.h>

#include <algorithm>

#include "base/file_uses.hpp"
#include "dataset/checkpoint_folder.hpp"
#include "dataset/split_queue.hpp"
#include "dataset/stored_state.hpp"
#include "fanin/detail/dataset/checkpoint.hpp"

namespace fanin::detail {
namespace {

/// The partitions that a part covers, and the caller's own state.
using PartState = StoredState<std::pair<std::vector<int>, std::string>>;

CheckpointFolder open_folder(Node& self, const std::string& folder, const std::string& label) {
  if (!self.definition() || self.parent().follows_shuffle()) {
    throw usage_error(
        "a checkpoint needs input that a later run reads in the same way: files, not standard input, a pipe, "
        "local data or a shuffle's result");
  }
  std::uint64_t work = hash_key(std::tuple(*self.definition(), self.parent().partitions(), label));
  if (self.runtime().file_uses->cuts_are_revised) work = hash_words(work, hash_bytes("cut at members"));
  const Fingerprint fingerprint{work, self.arguments()};
  return {self.runtime(), folder, "map", fingerprint.whole(), fingerprint.without_arguments};
}

class ResumableMap {
 public:
  ResumableMap(Node& self, const std::string& folder, const MapState& state)
      : comm_(self.runtime().comm),
        suspension_(self.runtime().suspension),
        counters_(self.session()->counters),
        input_(self.parent()),
        state_(state),
        done_(input_.partitions()),
        folder_(open_folder(self, folder, state.label)) {
    suspension_.saved.reset();
    counters_.keep_additions();  // What was counted before belongs to no part.
    restore();
  }

  /// Of all ranks, by earlier runs.
  std::ptrdiff_t partitions_done() const { return std::count(done_.begin(), done_.end(), true); }

  void run(FunctionRef<void(int)> map) {
    for (const auto& [path, file] : input_.runtime().bad_rows) file->due = true;
    bool suspends = false;
    std::vector<int> left = input_.own_partitions();
    std::erase_if(left, [&](int partition) { return done_[partition]; });
    SplitQueue queue(input_, left, state_.steals);
    while (const std::optional<int> partition = queue.next()) {
      map(*partition);
      unsaved_.push_back(*partition);
      suspends = folder_.suspending();
      if (suspends) break;
      if (folder_.due()) save();
    }
    save();
    queue.finish();
    if (comm_.any(suspends || suspension_.requested)) throw folder_.suspended();
    suspension_.saved = folder_.suspended();
    for (MapSide* side : state_.sides) side->flush();
  }

 private:
  /// The parts are dealt out to the ranks, which check them, and then add those that all agree to use.
  void restore() {
    const std::vector<std::string>& parts = folder_.parts();
    std::vector<std::vector<int>> covered;
    std::vector<std::size_t> saves;
    for (std::size_t i = comm_.rank(); i < parts.size(); i += comm_.size()) {
      const std::vector<std::string> states = folder_.intact_states(parts[i]);
      saves.push_back(states.size());
      covered.emplace_back();
      for (const std::string& state : states)
        std::ranges::copy(PartState::from(state).state.first, std::back_inserter(covered.back()));
    }
    std::vector<decltype(covered)> by_rank;
    for (const ByteBuffer& bytes : comm_.all_gather(to_bytes(covered).view()))
      by_rank.push_back(from_bytes<decltype(covered)>(bytes.view()));

    for (std::size_t i = 0; i < parts.size(); ++i) {
      const std::vector<int>& partitions = by_rank[i % comm_.size()][i / comm_.size()];
      if (partitions.empty() ||
          std::ranges::any_of(partitions, [&](int partition) { return done_.at(partition); }))
        continue;
      for (const int partition : partitions) done_[partition] = true;
      if (static_cast<int>(i % comm_.size()) == comm_.rank()) add(parts[i], saves[i / comm_.size()]);
    }
    unsaved_lists();
  }

  /// Adds a part's first `saves`. A job that still runs may have appended others since they were checked.
  void add(const std::string& path, std::size_t saves) {
    io::CheckpointReader part(path);
    for (std::size_t save = 0; save < saves; ++save) {
      if (save > 0 && !part.next_save()) throw io::DamagedCheckpoint(path);
      const PartState stored = PartState::from(part.header().state);
      counters_.restore(stored.counted);
      if (state_.restore) state_.restore(ByteBuffer(stored.state.second).view());
      part.read_save([&](std::uint64_t list, std::string_view block) {
        state_.sides.at(list / Buckets::sections)
            ->add_encoded(static_cast<Section>(list % Buckets::sections), block);
        comm_.check();
      });
    }
  }

  /// The blocks that have been added since the last call.
  std::vector<io::ListToSave> unsaved_lists() {
    std::vector<io::ListToSave> lists;
    for (std::size_t side = 0; side < state_.sides.size(); ++side) {
      BlockStore& store = state_.sides[side]->buckets().store();
      saved_blocks_.resize(std::max(saved_blocks_.size(), lists.size() + store.lists()));
      for (std::size_t list = 0; list < store.lists(); ++list) {
        const std::size_t first = std::exchange(saved_blocks_[lists.size()], store.shapes(list).size());
        lists.push_back({&store, list, first, side * Buckets::sections + list % Buckets::sections});
      }
    }
    return lists;
  }

  void save() {
    if (unsaved_.empty()) return;
    for (MapSide* side : state_.sides) side->flush();
    const PartState state{{std::exchange(unsaved_, {}), state_.save ? state_.save() : ""},
                          counters_.keep_additions()};
    folder_.save(state.encoded(), unsaved_lists());
  }

  Communicator& comm_;
  Suspension& suspension_;
  Counters& counters_;
  Node& input_;
  const MapState& state_;
  std::vector<bool> done_;
  CheckpointFolder folder_;
  std::vector<int> unsaved_;
  std::vector<std::size_t> saved_blocks_;
};

}  // namespace

void map_partitions_resumably(Node& self, const std::string& folder, const MapState& state,
                              FunctionRef<void(int)> map) {
  if (!folder.empty()) return ResumableMap(self, folder, state).run(map);
  each_partition(self.parent(), state.steals, map);
  for (MapSide* side : state.sides) side->flush();
}

void map_partitions_if_labelled(Node& self, const std::string& folder,
                                const std::optional<std::string>& label, MapState state,
                                FunctionRef<void(int)> map) {
  const Runtime& runtime = self.runtime();
  const bool tells = runtime.comm.rank() == 0 && !folder.empty();
  state.label = label.value_or("");
  if (folder.empty() || !label) {
    if (tells)
      runtime.note(fmt::format("the checkpoint {} is not used, because no {} vouches for it",
                               printable(folder), setting("label")));
    return map_partitions_resumably(self, "", state, map);
  }
  ResumableMap resumable(self, folder, state);
  if (const auto done = resumable.partitions_done(); tells && done > 0) {
    runtime.note(fmt::format("reusing the checkpoint {}, where {} of {} partitions are done",
                             printable(folder), done, self.parent().partitions()));
  }
  resumable.run(map);
}

}  // namespace fanin::detail
