// `Dataset::checkpoint` and `Context::read_checkpoint`.

#include "fanin/dataset/checkpoint.hpp"

#include <fmt/core.h>

#include <filesystem>

#include "fanin/codec/codec.hpp"
#include "io/hdf5_module.hpp"

namespace fanin::detail {
namespace {

constexpr const char* dataset_kind = "dataset";

/// The element type's name, the number of partitions, and the partitioner's name.
using DatasetState = std::tuple<std::string, int, std::string>;

/// An open checkpoint, with the blocks of each partition.
struct StoredDataset {
  StoredDataset(const std::string& path, int ranks) : reader(path) {
    if (reader.header().kind != dataset_kind)
      throw input_error(printable(path) + " is not the checkpoint of a dataset");
    int partitions = 0;
    std::tie(type, partitions, partitioner) =
        from_bytes<DatasetState>(ByteBuffer(reader.header().state).view());
    placement = {partitions, ranks};
    blocks.resize(partitions);
    for (std::size_t i = 0; i < reader.header().blocks.size(); ++i)
      blocks.at(reader.header().blocks[i].list).push_back(i);
  }

  io::CheckpointReader reader;
  std::string type;
  std::string partitioner;
  Placement placement;
  std::vector<std::vector<std::size_t>> blocks;
};

/// `known` is the partitioner of the dataset that was stored, if that is at hand.
NodePtr reading_node(const std::shared_ptr<Session>& session, std::shared_ptr<StoredDataset> stored,
                     StoredType type, const Partitioner& known) {
  // Range bounds come from a sample, which differs from run to run, and a user's rule may have changed.
  const Partitioner partitioner =
      stored->partitioner == "hash" ? HashPartitioner(stored->placement.partitions()) : known;
  const std::uint64_t fingerprint = stored->reader.header().fingerprint;
  NodeSpec spec{.name = "checkpoint",
                .placement = stored->placement,
                .partitioner = partitioner,
                .identity = fingerprint};
  NodePtr node = make_node(session, std::move(spec),
                           [stored = std::move(stored), type](Node& self, int partition, Sink sink) {
                             for (const std::size_t block : stored->blocks[partition]) {
                               self.runtime().comm.check();
                               type.decode(stored->reader.block(block), sink);
                             }
                           });
  node->define(fingerprint != 0 ? std::optional(fingerprint) : std::nullopt);
  return node;
}

/// The file at `path` if it is this job's and intact, or null if it is to be written. Collective.
std::shared_ptr<StoredDataset> take_up(Communicator& comm, const std::string& path,
                                       std::optional<std::uint64_t> fingerprint, bool overwrite) {
  if (!comm.any(comm.rank() == 0 && std::filesystem::exists(path))) return nullptr;
  std::shared_ptr<StoredDataset> stored;
  try {
    stored = std::make_shared<StoredDataset>(path, comm.size());
    stored->reader.expect(dataset_kind, fingerprint, "remove it, or pass {.overwrite = true}");
  } catch (const Error&) {
    if (!overwrite) throw;  // It may be any file of the user's.
    stored.reset();
  }
  try {
    for (const int partition : stored ? stored->placement.owned_by(comm.rank()) : std::vector<int>()) {
      for (const std::size_t block : stored->blocks[partition]) comm.check(), stored->reader.block(block);
    }
  } catch (const io::DamagedCheckpoint& damage) {
    io::warn_of(damage);
    stored.reset();
  }
  return comm.any(!stored) ? nullptr : stored;
}

void write_dataset(Node& node, std::uint64_t fingerprint, StoredType type, const io::SharedFile& file) {
  BlockStore store(node.runtime().memory, node.own_partitions().size());
  std::vector<io::ListToSave> lists;
  for (const int partition : node.own_partitions()) {
    const std::size_t list =
        lists.emplace_back(io::ListToSave{&store, lists.size(), 0, std::uint64_t(partition)}).list;
    node.compute(partition, [&](Batch batch) { type.format.write(store, list, batch); });
  }

  const PhaseTimer timer(node.runtime().recorder, Phase::writing);
  const DatasetState state(type.name, node.partitions(), node.partitioner().name());
  io::save_shared_checkpoint(node.runtime().comm, file,
                             {dataset_kind, fingerprint, std::string(to_bytes(state).view())}, lists);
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
  std::optional<std::uint64_t> fingerprint = node->definition();
  if (fingerprint)
    fingerprint = hash_words(hash_words(*fingerprint, hash_bytes(type.name)), hash_bytes(options.label)) | 1;

  std::shared_ptr<StoredDataset> stored;
  std::optional<io::SharedFile> file;
  session->collectively("checkpoint", [&] {
    io::hdf5_module();
    stored = take_up(comm, path, fingerprint, options.overwrite);
    if (stored) return note_checkpoint_read(session->runtime, path);
    file.emplace(session->runtime, path, FileRole::checkpoint, true);
  });
  if (stored) return reading_node(session, stored, type, {});
  node->run_action("checkpoint", [&] {
    write_dataset(*node, fingerprint.value_or(0), type, *file);
    stored = std::make_shared<StoredDataset>(path, comm.size());
  });
  return reading_node(session, stored, type, node->partitioner());
}

NodePtr stored_node(const std::shared_ptr<Session>& session, const std::string& path, StoredType type) {
  std::shared_ptr<StoredDataset> stored;
  session->collectively("read_checkpoint", [&] {
    stored = std::make_shared<StoredDataset>(path, session->runtime.comm.size());
    if (stored->type != type.name) throw input_error(printable(path) + " holds elements of another type");
    note_checkpoint_read(session->runtime, path);
  });
  return reading_node(session, stored, type, {});
}

}  // namespace fanin::detail
