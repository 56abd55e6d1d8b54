#include "io/checkpoint_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <array>
#include <cstdio>
#include <filesystem>

#include "comm/team.hpp"
#include "fanin/detail/base/hash.hpp"
#include "io/hdf5_module.hpp"
#include "io/output/whole_file.hpp"

namespace fanin::io {
namespace {

using Extents = std::vector<CheckpointHeader::Extent>;

/// A block has one such number before it, its size, and one after it, its checksum.
constexpr std::size_t number_bytes = sizeof(std::uint64_t);
/// A size is stored in its lower bits, with a check in the others. A damaged one must not claim much memory.
constexpr int size_bits = 40;

std::uint64_t checked_size(std::uint64_t size) { return size | detail::hash_words(size) << size_bits; }

/// What stands before a save that is appended to a file. The encoded state and index follow it.
struct SaveHead {
  std::uint64_t bytes;  ///< Of those two. It is 0 until the save is complete.
  std::uint64_t checksum;
};

std::uint64_t header_checksum(const CheckpointHeader& header) {
  return detail::hash_bytes(
      detail::to_bytes(std::tuple(header.kind, header.fingerprint, header.state, header.extents)).view());
}

std::uint64_t block_checksum(std::string_view block, std::uint64_t list) {
  return detail::hash_bytes(block) + list;
}

Extents extents_of(const std::vector<ListToSave>& lists) {
  Extents extents;
  for (const ListToSave& list : lists) {
    const auto shapes = list.store->shapes(list.list);
    for (const auto& shape : std::span(shapes).subspan(list.first_block)) {
      if (extents.empty() || extents.back().list != list.saved_as) extents.push_back({list.saved_as, 0});
      extents.back().bytes += shape.bytes + 2 * number_bytes;
    }
  }
  return extents;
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
      detail::encode(pending, checked_size(block.size()));
      pending.append(block);
      detail::encode(pending, block_checksum(block, list.saved_as));
      if (pending.size() >= write_bytes) flush();
    }
  }
  flush();
}

}  // namespace

std::uint64_t stored_bytes(const Extents& extents) {
  std::uint64_t bytes = 0;
  for (const auto& extent : extents) bytes += extent.bytes;
  return bytes;
}

std::uint64_t save_checkpoint(const std::string& path, CheckpointHeader header,
                              const std::vector<ListToSave>& lists) {
  header.extents = extents_of(lists);
  const CheckpointLayout layout = lay_out_checkpoint(header);
  WholeFile whole(path, true, layout.file);
  write_blocks(whole.file(), layout.blocks_offset, lists);
  whole.commit();
  return layout.file.size;
}

std::uint64_t append_checkpoint(const std::string& path, std::uint64_t end, const std::string& state,
                                const std::vector<ListToSave>& lists) {
  const Extents extents = extents_of(lists);
  const detail::ByteBuffer encoded = detail::to_bytes(std::pair(state, extents));
  const std::uint64_t blocks_offset = end + sizeof(SaveHead) + encoded.size();
  const std::uint64_t new_end = blocks_offset + stored_bytes(extents);

  const detail::File file(path, O_WRONLY);
  check_size_limit(file, new_end);
  file.write_at(end + sizeof(SaveHead), encoded.view());
  write_blocks(file, blocks_offset, lists);
  // The head comes last, so that a kill leaves either a whole save or one that readers do not see.
  file.sync();
  const SaveHead head{encoded.size(), detail::hash_bytes(encoded.view())};
  file.write_at(end, detail::to_bytes(head).view());
  file.sync();
  return new_end;
}

std::uint64_t save_shared_checkpoint(detail::Communicator& comm, const SharedFile& file,
                                     CheckpointHeader header, const std::vector<ListToSave>& lists) {
  std::vector<Extents> by_rank{extents_of(lists)};
  detail::Team::of_all(comm).merge(
      by_rank, [](auto& earlier, auto later) { std::ranges::move(later, std::back_inserter(earlier)); });
  header.token = comm.max(comm.rank() == 0 ? random_token() : 0);
  CheckpointLayout layout;
  std::vector<std::uint64_t> starts;  // Of each rank's blocks.
  if (comm.rank() == 0) {
    for (const Extents& extents : by_rank) std::ranges::copy(extents, std::back_inserter(header.extents));
    layout = lay_out_checkpoint(header);
    starts.push_back(layout.blocks_offset);
    for (const Extents& extents : by_rank) starts.push_back(starts.back() + stored_bytes(extents));
  }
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
  version_ = stored.version;
  header_ = std::move(stored.header);
  place_extents(stored.blocks_offset);
  end_of_save_ = stored.end;
}

void CheckpointReader::place_extents(std::uint64_t offset) {
  offsets_ = {offset};
  for (const auto& extent : header_.extents)
    offsets_.push_back(offsets_.back() + extent.bytes + (version_ == 1 ? number_bytes : 0));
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

bool CheckpointReader::next_save() {
  std::array<char, sizeof(SaveHead)> bytes{};
  if (version_ == 1 || file_.read_at(end_of_save_, bytes.data(), bytes.size()) == 0) return false;
  const auto head = detail::load<SaveHead>(bytes.data());
  if (head.bytes == 0) return false;
  const std::uint64_t start = end_of_save_ + sizeof head;
  if (head.bytes > std::filesystem::file_size(path_)) throw DamagedCheckpoint(path_);
  const std::string_view encoded = read(start, head.bytes);
  if (detail::hash_bytes(encoded) != head.checksum) throw DamagedCheckpoint(path_);
  std::tie(header_.state, header_.extents) = detail::from_bytes<std::pair<std::string, Extents>>(encoded);
  place_extents(start + head.bytes);
  end_of_save_ = offsets_.back();
  return true;
}

void CheckpointReader::read_extent(std::size_t index, Visit visit) {
  const auto [list, bytes] = header_.extents[index];
  const std::uint64_t end = offsets_[index + 1];
  std::uint64_t at = offsets_[index];
  const auto size_at = [&](const char* stored) {
    const auto checked = detail::load<std::uint64_t>(stored);
    const std::uint64_t size = checked % (std::uint64_t{1} << size_bits);
    if (checked != checked_size(size)) throw DamagedCheckpoint(path_);
    return size;
  };
  // In format 1 an extent is a single block, whose size is in the index alone.
  std::uint64_t size =
      version_ == 1 ? bytes : size_at(read(std::exchange(at, at + number_bytes), number_bytes).data());
  while (at < end) {
    if (size + number_bytes > end - at) throw DamagedCheckpoint(path_);
    // One read takes the block, its checksum, and the next block's size.
    const std::string_view stored = read(at, std::min(size + 2 * number_bytes, end - at));
    const std::string_view block = stored.substr(0, size);
    if (detail::load<std::uint64_t>(stored.data() + size) != block_checksum(block, list))
      throw DamagedCheckpoint(path_);
    at += stored.size();
    if (at < end) size = size_at(stored.data() + size + number_bytes);
    visit(list, block);
  }
}

void CheckpointReader::read_save(Visit visit) {
  for (std::size_t extent = 0; extent < header_.extents.size(); ++extent) read_extent(extent, visit);
}

std::string_view CheckpointReader::read(std::uint64_t offset, std::size_t bytes) {
  if (buffer_.size() < bytes + detail::padding_bytes) buffer_.resize(bytes + detail::padding_bytes);
  if (file_.read_at(offset, buffer_.data(), bytes) != bytes) throw DamagedCheckpoint(path_);
  return {buffer_.data(), bytes};
}

}  // namespace fanin::io
