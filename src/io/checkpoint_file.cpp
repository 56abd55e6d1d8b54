#include "io/checkpoint_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <cstdio>

#include "fanin/detail/base/hash.hpp"
#include "fanin/detail/codec/codec.hpp"
#include "io/hdf5_module.hpp"
#include "io/output/whole_file.hpp"

namespace fanin::io {
namespace {

constexpr std::size_t block_checksum_bytes = 8;

std::uint64_t header_checksum(const CheckpointHeader& header) {
  return detail::hash_bytes(
      detail::to_bytes(std::tuple(header.kind, header.fingerprint, header.state, header.blocks)).view());
}

std::uint64_t block_checksum(std::string_view block, std::uint64_t list) {
  return detail::hash_bytes(block) + list;
}

std::vector<CheckpointHeader::Block> blocks_of(const std::vector<ListToSave>& lists) {
  std::vector<CheckpointHeader::Block> blocks;
  for (const ListToSave& list : lists) {
    const auto shapes = list.store->shapes(list.list);
    for (const auto& shape : std::span(shapes).subspan(list.first_block))
      blocks.push_back({list.saved_as, shape.bytes});
  }
  return blocks;
}

CheckpointLayout lay_out_checkpoint(const CheckpointHeader& header) {
  return hdf5_module().lay_out_header(header, header_checksum(header));
}

void write_blocks(const detail::File& file, std::uint64_t offset, const std::vector<ListToSave>& lists) {
  constexpr std::size_t write_bytes = 1 << 20;
  detail::ByteBuffer pending;
  const auto flush = [&] {
    file.write_at(offset, pending.view());
    offset += pending.size();
    pending.clear();
  };
  for (const ListToSave& list : lists) {
    detail::BlockStore::Reader reader(*list.store, list.list, list.first_block);
    for (std::string_view block; !(block = reader.next()).empty();) {
      list.store->memory().check();
      pending.append(block);
      detail::encode(pending, block_checksum(block, list.saved_as));
      if (pending.size() >= write_bytes) flush();
    }
  }
  flush();
}

}  // namespace

std::uint64_t stored_bytes(const std::vector<CheckpointHeader::Block>& blocks) {
  std::uint64_t bytes = 0;
  for (const auto& block : blocks) bytes += block.bytes + block_checksum_bytes;
  return bytes;
}

void save_checkpoint(const std::string& path, CheckpointHeader header, const std::vector<ListToSave>& lists) {
  header.blocks = blocks_of(lists);
  const CheckpointLayout layout = lay_out_checkpoint(header);
  WholeFile whole(path, true, layout.file);
  write_blocks(whole.file(), layout.blocks_offset, lists);
  whole.commit();
}

std::uint64_t save_shared_checkpoint(detail::Communicator& comm, const SharedFile& file,
                                     CheckpointHeader header, const std::vector<ListToSave>& lists) {
  std::vector<std::uint64_t> starts{0};  // Of each rank's blocks.
  for (const detail::ByteBuffer& bytes : comm.gather(detail::to_bytes(blocks_of(lists)).view(), 0)) {
    const auto blocks = detail::from_bytes<std::vector<CheckpointHeader::Block>>(bytes.view());
    header.blocks.insert(header.blocks.end(), blocks.begin(), blocks.end());
    starts.push_back(starts.back() + stored_bytes(blocks));
  }
  header.token = comm.max(comm.rank() == 0 ? random_token() : 0);
  const CheckpointLayout layout = comm.rank() == 0 ? lay_out_checkpoint(header) : CheckpointLayout();
  for (std::uint64_t& start : starts) start += layout.blocks_offset;
  detail::ByteBuffer announced = detail::to_bytes(starts);
  comm.broadcast(announced, 0);
  starts = detail::from_bytes<std::vector<std::uint64_t>>(announced.view());

  file.write(layout.file, [&](const SharedFile::Access& access) {
    if (access.all_ranks) return write_blocks(*access.file, starts[comm.rank()], lists);
    if (access.file != nullptr)
      throw Error("cannot write " + access.file->name() + ": all ranks must see its folder");
  });
  return header.token;
}

DamagedCheckpoint::DamagedCheckpoint(const std::string& path)
    : Error(detail::printable(path) + " is damaged, or is no checkpoint", Kind::input) {}

void warn_of(const DamagedCheckpoint& damage) {
  std::fprintf(stderr, "fanin: %s: its work is done again\n", damage.what());
}

CheckpointReader::CheckpointReader(const std::string& path) : path_(path), file_(path, O_RDONLY) {
  hdf5::StoredHeader stored = hdf5_module().read_header(path);
  if (stored.version > checkpoint_version) {
    throw detail::input_error(
        fmt::format("{} is a checkpoint of format {}, which needs a later release of fanin", file_.name(),
                    stored.version));
  }
  if (stored.version == 0 || stored.checksum != header_checksum(stored.header)) throw DamagedCheckpoint(path);
  header_ = std::move(stored.header);
  offsets_.push_back(stored.blocks_offset);
  for (const auto& block : header_.blocks)
    offsets_.push_back(offsets_.back() + block.bytes + block_checksum_bytes);
}

void CheckpointReader::expect(const std::string& kind, std::optional<std::uint64_t> fingerprint,
                              const std::string& cure) const {
  if (header_.kind == kind && header_.fingerprint == fingerprint) return;
  throw detail::input_error(
      fmt::format("{} is a checkpoint of other inputs or another query: {}", file_.name(), cure));
}

void CheckpointReader::expect_token(std::uint64_t token) const {
  if (header_.token == token) return;
  throw detail::input_error(
      file_.name() +
      " was replaced while it was being opened, or differs between hosts: give each job a path of its own");
}

std::string_view CheckpointReader::block(std::size_t index) {
  const auto [list, bytes] = header_.blocks[index];
  if (buffer_.size() < bytes + detail::padding_bytes) buffer_.resize(bytes + detail::padding_bytes);
  const std::string_view block(buffer_.data(), bytes);
  if (file_.read_at(offsets_[index], buffer_.data(), bytes + block_checksum_bytes) !=
          bytes + block_checksum_bytes ||
      detail::load<std::uint64_t>(buffer_.data() + bytes) != block_checksum(block, list)) {
    throw DamagedCheckpoint(path_);
  }
  return block;
}

}  // namespace fanin::io
