// `Dataset::checkpoint` and `Context::read_checkpoint`.

#include "fanin/detail/dataset/checkpoint.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <numeric>

#include "base/urls.hpp"
#include "dataset/stored_state.hpp"
#include "io/hdf5_module.hpp"

namespace fanin::detail {
namespace {

constexpr const char* dataset_kind = "dataset";
/// The fingerprint of a file that no later `checkpoint` can take up, and so any may replace.
constexpr std::uint64_t unvouched = 0;

/// The element type's name, the number of partitions, and the partitioner's name.
using DatasetState = std::tuple<std::string, int, std::string>;

/// An open checkpoint, whose lists are the partitions.
struct StoredDataset {
  StoredDataset(const std::string& path, int ranks) : reader(path) {
    if (reader.header().kind != dataset_kind)
      throw input_error(printable(path) + " is not the checkpoint of a dataset");
    int partitions = 0;
    auto stored = StoredState<DatasetState>::from(reader.header().state);
    std::tie(type, partitions, partitioner) = stored.state;
    counted = std::move(stored.counted);
    placement = {partitions, ranks};
    by_partition.resize(reader.header().extents.size());
    std::iota(by_partition.begin(), by_partition.end(), 0);
    std::ranges::stable_sort(by_partition, {}, [this](std::size_t extent) { return partition_of(extent); });
  }

  std::uint64_t partition_of(std::size_t extent) const { return reader.header().extents[extent].list; }

  void read(int partition, Communicator& comm, FunctionRef<void(std::string_view)> visit) {
    const auto own = std::ranges::equal_range(by_partition, static_cast<std::uint64_t>(partition), {},
                                              [this](std::size_t extent) { return partition_of(extent); });
    for (const std::size_t extent : own) {
      reader.read_extent(extent, [&](std::uint64_t /*list*/, std::string_view block) {
        comm.check();
        visit(block);
      });
    }
  }

  io::CheckpointReader reader;
  std::string type;
  std::string partitioner;
  Counters::Amounts counted;
  Placement placement;
  std::vector<std::size_t> by_partition;  ///< The numbers of the extents.
};

/// `known` is the partitioner of the dataset that was stored, if that is at hand.
NodePtr reading_node(const std::shared_ptr<Session>& session, std::shared_ptr<StoredDataset> stored,
                     StoredType type, const Partitioner& known) {
  // Range bounds come from a sample, which differs from run to run, and a user's rule may have changed.
  const Partitioner partitioner =
      stored->partitioner == "hash" ? HashPartitioner(stored->placement.partitions()) : known;
  NodeSpec spec{.name = "checkpoint",
                .placement = stored->placement,
                .partitioner = partitioner,
                .identity = stored->reader.header().fingerprint};
  return make_node(session, std::move(spec),
                   [stored = std::move(stored), type](Node& self, int partition, Sink sink) {
                     stored->read(partition, self.runtime().comm,
                                  [&](std::string_view block) { type.decode(block, sink); });
                   });
}

/// Nothing if the input cannot be recognised again.
std::optional<Fingerprint> fingerprint_of(const Node& node, StoredType type, std::string_view label) {
  if (!node.definition()) return std::nullopt;
  return Fingerprint{hash_words(hash_words(*node.definition(), hash_bytes(type.name)), hash_bytes(label)) | 1,
                     node.arguments()};
}

/// Opens the file at `path` if it is intact and was stored under the same label and fingerprint. Returns null
/// if it is to be written. Refuses a file that was stored under another label, or is no checkpoint.
/// Collective.
std::shared_ptr<StoredDataset> take_up(const Node& node, const std::string& path,
                                       const std::optional<Fingerprint>& fingerprint,
                                       const CheckpointOptions& options) {
  Communicator& comm = node.runtime().comm;
  if (!comm.any(comm.rank() == 0 && std::filesystem::exists(path))) return nullptr;
  std::shared_ptr<StoredDataset> stored;
  try {
    stored = std::make_shared<StoredDataset>(path, comm.size());
    const std::uint64_t found = stored->reader.header().fingerprint;
    const bool same =
        fingerprint && (found == fingerprint->whole() || found == fingerprint->without_arguments);
    if (!same && found != unvouched) {
      stored->reader.expect(dataset_kind, std::nullopt, "remove it, or pass " + setting("overwrite", true));
    }
    if (!same || !options.label) stored.reset();
  } catch (const Error&) {
    if (!options.overwrite) throw;  // It may be any file of the user's.
    stored.reset();
  }
  try {
    for (const int partition : stored ? stored->placement.owned_by(comm.rank()) : std::vector<int>()) {
      stored->read(partition, comm, [](std::string_view /*block*/) {});
    }
  } catch (const io::DamagedCheckpoint& damage) {
    io::warn_of(damage);
    stored.reset();
  }
  if (comm.any(!stored)) return nullptr;
  stored->reader.expect_token(comm.max(stored->reader.header().token));
  return stored;
}

/// Returns the file's token.
std::uint64_t write_dataset(Node& node, std::uint64_t fingerprint, StoredType type,
                            const io::SharedFile& file) {
  BlockStore store(node.runtime().memory, node.own_partitions().size());
  std::vector<io::ListToSave> lists;
  for (const int partition : node.own_partitions()) {
    const std::size_t list =
        lists.emplace_back(io::ListToSave{&store, lists.size(), 0, std::uint64_t(partition)}).list;
    node.compute(partition, [&](RecordSpan batch) { type.format.write(store, list, batch); });
  }

  Counters& counters = node.session()->counters;
  counters.share(node.runtime());

  const PhaseTimer timer(node.runtime().recorder, Phase::writing);
  const StoredState<DatasetState> state{{type.name, node.partitions(), node.partitioner().name()},
                                        counters.take_shared()};
  return io::save_shared_checkpoint(node.runtime().comm, file, {dataset_kind, fingerprint, state.encoded()},
                                    lists);
}

/// Keeps results and metrics from replacing a checkpoint that is being read.
void note_checkpoint_read(Runtime& runtime, const std::string& path) {
  if (runtime.comm.rank() == 0) runtime.file_uses->note_read({&path, 1}, FileRole::checkpoint);
}

}  // namespace

NodePtr checkpoint_node(const NodePtr& node, const std::string& path, const CheckpointOptions& options,
                        StoredType type) {
  const auto& session = node->session();
  Communicator& comm = session->runtime.comm;
  const std::optional<Fingerprint> fingerprint = fingerprint_of(*node, type, options.label.value_or(""));

  std::shared_ptr<StoredDataset> stored;
  std::optional<io::SharedFile> file;
  session->collectively("checkpoint", [&] {
    io::hdf5_module();
    stored = take_up(*node, path, fingerprint, options);
    if (!stored) return void(file.emplace(session->runtime, path, FileRole::checkpoint, true));
    note_checkpoint_read(session->runtime, path);
    if (comm.rank() != 0) return;
    session->counters.restore(stored->counted);
    session->runtime.note(fmt::format("reusing the checkpoint {}, with the label {}", printable(path),
                                      in_quotes(*options.label)));
  });
  const bool reused = stored != nullptr;
  if (!reused) {
    session->counters.take_shared();  // What was counted before is no part of this work.
    node->run_action("checkpoint", [&] {
      const std::uint64_t token =
          write_dataset(*node, fingerprint && options.label ? fingerprint->whole() : unvouched, type, *file);
      stored = std::make_shared<StoredDataset>(path, comm.size());
      stored->reader.expect_token(token);
    });
  }
  NodePtr result = reading_node(session, stored, type, reused ? Partitioner() : node->partitioner());
  result->define(fingerprint ? std::optional(fingerprint->without_arguments) : std::nullopt);
  result->define_argument(node->arguments());
  return result;
}

NodePtr stored_node(const std::shared_ptr<Session>& session, const std::string& path, StoredType type) {
  std::shared_ptr<StoredDataset> stored;
  std::uint64_t version = 0;  // As with any input, the file may be replaced by one with other contents.
  session->collectively("read_checkpoint", [&] {
    require_local(path, "a checkpoint");
    stored = std::make_shared<StoredDataset>(path, session->runtime.comm.size());
    if (stored->type != type.name) throw input_error(printable(path) + " holds elements of another type");
    stored->reader.expect_token(session->runtime.comm.max(stored->reader.header().token));
    note_checkpoint_read(session->runtime, path);
    version = session->runtime.comm.max(hash_words(
        std::filesystem::file_size(path), std::filesystem::last_write_time(path).time_since_epoch().count()));
  });
  NodePtr node = reading_node(session, stored, type, {});
  node->define(stored->reader.header().fingerprint);
  node->define_argument(version);
  return node;
}

}  // namespace fanin::detail
