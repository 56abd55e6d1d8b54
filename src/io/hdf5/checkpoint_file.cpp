#include "io/hdf5/checkpoint_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <cstdio>

#include "fanin/base/hash.hpp"
#include "fanin/codec/codec.hpp"
#include "io/hdf5/attribute.hpp"
#include "io/output/whole_file.hpp"

namespace fanin::io {
namespace {

using hdf5::Handle;

constexpr std::uint64_t checkpoint_version = 1;
constexpr std::size_t block_checksum_bytes = 8;

std::uint64_t header_checksum(const CheckpointHeader& header) {
  return detail::hash_bytes(
      detail::to_bytes(std::tuple(header.kind, header.fingerprint, header.state, header.blocks)).view());
}

std::uint64_t block_checksum(std::string_view block, std::uint64_t list) {
  return detail::hash_bytes(block) + list;
}

/// A contiguous dataset that gets its place in the file at once. Without `items` it is left to be filled.
Handle add_array(hid_t file, const char* name, hid_t type, const std::vector<hsize_t>& shape,
                 const void* items) {
  const Handle creation(H5Pcreate(H5P_DATASET_CREATE));
  hdf5::check(H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY));
  hdf5::check(H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER));
  const Handle space(H5Screate_simple(static_cast<int>(shape.size()), shape.data(), nullptr));
  Handle dataset(H5Dcreate2(file, name, type, space, H5P_DEFAULT, creation, H5P_DEFAULT));
  if (items != nullptr) hdf5::check(H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, items));
  return dataset;
}

template <class Items>
void read_array(hid_t file, const char* name, hid_t type, Items& items) {
  const Handle dataset(H5Dopen2(file, name, H5P_DEFAULT));
  const auto bytes =
      hdf5::check(H5Sget_simple_extent_npoints(Handle(H5Dget_space(dataset)))) * H5Tget_size(type);
  items.resize((bytes + sizeof items[0] - 1) / sizeof items[0]);
  if (bytes != 0) hdf5::check(H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, items.data()));
}

std::uint64_t number_attribute(hid_t file, const char* name) {
  std::uint64_t number = 0;
  const Handle attribute(H5Aopen(file, name, H5P_DEFAULT));
  if (H5Aget_storage_size(attribute) == sizeof number)
    hdf5::check(H5Aread(attribute, H5T_NATIVE_UINT64, &number));
  return number;
}

}  // namespace

std::vector<CheckpointHeader::Block> blocks_of(const std::vector<ListToSave>& lists) {
  std::vector<CheckpointHeader::Block> blocks;
  for (const ListToSave& list : lists) {
    const auto shapes = list.store->shapes(list.list);
    for (const auto& shape : std::span(shapes).subspan(list.first_block))
      blocks.push_back({list.saved_as, shape.bytes});
  }
  return blocks;
}

std::uint64_t stored_bytes(const std::vector<CheckpointHeader::Block>& blocks) {
  std::uint64_t bytes = 0;
  for (const auto& block : blocks) bytes += block.bytes + block_checksum_bytes;
  return bytes;
}

std::uint64_t start_checkpoint(const std::string& path, const detail::File& file,
                               const CheckpointHeader& header) {
  const hdf5::QuietErrors quiet;
  const std::string failure = "cannot write " + file.name();
  const Handle access = hdf5::unlocked_access();
  hdf5::check(H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18));  // Its metadata has checksums.
  Handle root(H5Fcreate(path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, access), failure);
  // HDF5 does not recover from a disk that is full when it closes a file.
  reserve_space(file, (16 << 10) + header.state.size() + header.blocks.size() * sizeof header.blocks[0] +
                          stored_bytes(header.blocks));

  const std::uint64_t checksum = header_checksum(header);
  hdf5::write_attribute(root, "fanin_checkpoint", H5T_NATIVE_UINT64, &checkpoint_version);
  hdf5::write_attribute(root, "kind", header.kind);
  hdf5::write_attribute(root, "fingerprint", H5T_NATIVE_UINT64, &header.fingerprint);
  hdf5::write_attribute(root, "checksum", H5T_NATIVE_UINT64, &checksum);
  add_array(root, "state", H5T_NATIVE_UINT8, {header.state.size()}, header.state.data());
  add_array(root, "index", H5T_NATIVE_UINT64, {header.blocks.size(), 2}, header.blocks.data());
  const haddr_t offset =
      H5Dget_offset(add_array(root, "blocks", H5T_NATIVE_UINT8, {stored_bytes(header.blocks)}, nullptr));
  hdf5::check(H5Fclose(root.release()), failure);
  return header.blocks.empty() ? 0 : offset;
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
  file.sync();
}

void save_checkpoint(const std::string& path, CheckpointHeader header, const std::vector<ListToSave>& lists) {
  header.blocks = blocks_of(lists);
  WholeFile whole(path, true);
  write_blocks(whole.file(), start_checkpoint(whole.partial_path(), whole.file(), header), lists);
  whole.commit();
}

DamagedCheckpoint::DamagedCheckpoint(const std::string& path)
    : Error(detail::printable(path) + " is damaged, or is no checkpoint", Kind::input) {}

void warn_of(const DamagedCheckpoint& damage) {
  std::fprintf(stderr, "fanin: %s: its work is done again\n", damage.what());
}

CheckpointReader::CheckpointReader(const std::string& path) : path_(path), file_(path, O_RDONLY) {
  const hdf5::QuietErrors quiet;
  std::uint64_t version = 0;
  try {
    const Handle root = hdf5::open_for_reading(path);
    version = number_attribute(root, "fanin_checkpoint");
    if (version == checkpoint_version) {
      header_.kind = hdf5::text_attribute(root, "kind").value_or("");
      header_.fingerprint = number_attribute(root, "fingerprint");
      read_array(root, "state", H5T_NATIVE_UINT8, header_.state);
      read_array(root, "index", H5T_NATIVE_UINT64, header_.blocks);
      if (number_attribute(root, "checksum") != header_checksum(header_)) version = 0;
      offsets_.push_back(H5Dget_offset(Handle(H5Dopen2(root, "blocks", H5P_DEFAULT))));
    }
  } catch (const Error&) {
    version = 0;
  }
  if (version == 0) throw DamagedCheckpoint(path);
  if (version != checkpoint_version) {
    throw detail::input_error(fmt::format(
        "{} is a checkpoint of format {}, which needs a later release of fanin", file_.name(), version));
  }
  for (const auto& block : header_.blocks)
    offsets_.push_back(offsets_.back() + block.bytes + block_checksum_bytes);
}

void CheckpointReader::expect(const std::string& kind, std::optional<std::uint64_t> fingerprint,
                              const std::string& cure) const {
  if (header_.kind == kind && header_.fingerprint == fingerprint) return;
  throw detail::input_error(
      fmt::format("{} is a checkpoint of other inputs or another query: {}", file_.name(), cure));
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
