#include "io/hdf5/attribute.hpp"
#include "io/hdf5_module.hpp"
#include "io/output/whole_file.hpp"

namespace fanin::io::hdf5 {
namespace {

/// A contiguous dataset that gets its place in the file at once. Without `items` it is left to be filled.
Handle add_array(hid_t file, const char* name, hid_t type, const std::vector<hsize_t>& shape,
                 const void* items) {
  const Handle creation(H5Pcreate(H5P_DATASET_CREATE));
  check(H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY));
  check(H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER));
  const Handle space(H5Screate_simple(static_cast<int>(shape.size()), shape.data(), nullptr));
  Handle dataset(H5Dcreate2(file, name, type, space, H5P_DEFAULT, creation, H5P_DEFAULT));
  if (items != nullptr) check(H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, items));
  return dataset;
}

template <class Items>
void read_array(hid_t file, const char* name, hid_t type, Items& items) {
  const Handle dataset(H5Dopen2(file, name, H5P_DEFAULT));
  const auto bytes = check(H5Sget_simple_extent_npoints(Handle(H5Dget_space(dataset)))) * H5Tget_size(type);
  items.resize((bytes + sizeof items[0] - 1) / sizeof items[0]);
  if (bytes != 0) check(H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, items.data()));
}

std::uint64_t number_attribute(hid_t file, const char* name) {
  std::uint64_t number = 0;
  const Handle attribute(H5Aopen(file, name, H5P_DEFAULT));
  if (H5Aget_storage_size(attribute) == sizeof number) check(H5Aread(attribute, H5T_NATIVE_UINT64, &number));
  return number;
}

}  // namespace

std::uint64_t write_header(const std::string& path, const detail::File& file, const CheckpointHeader& header,
                           std::uint64_t checksum) {
  const QuietErrors quiet;
  const std::string failure = "cannot write " + file.name();
  const Handle access = unlocked_access();
  check(H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18));  // Its metadata has checksums.
  Handle root(H5Fcreate(path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, access), failure);
  // HDF5 does not recover from a disk that is full when it closes a file.
  reserve_space(file, (16 << 10) + header.state.size() + header.blocks.size() * sizeof header.blocks[0] +
                          stored_bytes(header.blocks));

  write_attribute(root, "fanin_checkpoint", H5T_NATIVE_UINT64, &checkpoint_version);
  write_attribute(root, "kind", header.kind);
  write_attribute(root, "fingerprint", H5T_NATIVE_UINT64, &header.fingerprint);
  write_attribute(root, "checksum", H5T_NATIVE_UINT64, &checksum);
  add_array(root, "state", H5T_NATIVE_UINT8, {header.state.size()}, header.state.data());
  add_array(root, "index", H5T_NATIVE_UINT64, {header.blocks.size(), 2}, header.blocks.data());
  const haddr_t offset =
      H5Dget_offset(add_array(root, "blocks", H5T_NATIVE_UINT8, {stored_bytes(header.blocks)}, nullptr));
  check(H5Fclose(root.release()), failure);
  return header.blocks.empty() ? 0 : offset;
}

StoredHeader read_header(const std::string& path) try {
  const QuietErrors quiet;
  const Handle root = open_for_reading(path);
  StoredHeader stored{.version = number_attribute(root, "fanin_checkpoint")};
  if (stored.version != checkpoint_version) return stored;
  stored.checksum = number_attribute(root, "checksum");
  stored.blocks_offset = H5Dget_offset(Handle(H5Dopen2(root, "blocks", H5P_DEFAULT)));
  stored.header.kind = text_attribute(root, "kind").value_or("");
  stored.header.fingerprint = number_attribute(root, "fingerprint");
  read_array(root, "state", H5T_NATIVE_UINT8, stored.header.state);
  read_array(root, "index", H5T_NATIVE_UINT64, stored.header.blocks);
  return stored;
} catch (const Error&) {
  return {};
}

}  // namespace fanin::io::hdf5
