#include "io/hdf5/attribute.hpp"
#include "io/hdf5/file_layout.hpp"
#include "io/hdf5_module.hpp"

namespace fanin::io::hdf5 {
namespace {

void write_array(hid_t file, const char* name, hid_t type, const std::vector<hsize_t>& shape,
                 const void* items) {
  const Handle dataset = reserve_dataset(file, name, type, shape);
  if (shape.front() != 0) check(H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, items));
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

CheckpointLayout lay_out_ending_at(const CheckpointHeader& header, std::uint64_t checksum,
                                   std::uint64_t end) {
  CheckpointLayout layout;
  layout.file = lay_out_file(H5P_DEFAULT, [&](hid_t root) {
    write_attribute(root, "fanin_checkpoint", H5T_NATIVE_UINT64, &checkpoint_version);
    const std::uint64_t reading_revision = 1;
    write_attribute(root, "reading_revision", H5T_NATIVE_UINT64, &reading_revision);
    write_attribute(root, "kind", header.kind);
    write_attribute(root, "fingerprint", H5T_NATIVE_UINT64, &header.fingerprint);
    write_attribute(root, "checksum", H5T_NATIVE_UINT64, &checksum);
    write_attribute(root, "token", H5T_NATIVE_UINT64, &header.token);
    write_attribute(root, "end", H5T_NATIVE_UINT64, &end);
    write_array(root, "state", H5T_NATIVE_UINT8, {header.state.size()}, header.state.data());
    write_array(root, "index", H5T_NATIVE_UINT64, {header.extents.size(), 2}, header.extents.data());
    layout.blocks_offset =
        values_offset(reserve_dataset(root, "blocks", H5T_NATIVE_UINT8, {stored_bytes(header.extents)}));
  });
  return layout;
}

}  // namespace

CheckpointLayout lay_out_header(const CheckpointHeader& header, std::uint64_t checksum) {
  // The file states its own size, which does not depend on the number that is stated.
  const std::uint64_t end = lay_out_ending_at(header, checksum, 0).file.size;
  return lay_out_ending_at(header, checksum, end);
}

StoredHeader read_header(const std::string& path) try {
  const QuietErrors quiet;
  const Handle root = open_for_reading(path);
  StoredHeader stored{.version = number_attribute(root, "fanin_checkpoint")};
  if (stored.version == 0 || stored.version > checkpoint_version) return stored;
  if (stored.version > 1) stored.end = number_attribute(root, "end");
  stored.has_revised_reading = H5Aexists(root, "reading_revision") > 0;
  stored.checksum = number_attribute(root, "checksum");
  stored.blocks_offset = H5Dget_offset(Handle(H5Dopen2(root, "blocks", H5P_DEFAULT)));
  stored.header.kind = text_attribute(root, "kind").value_or("");
  stored.header.fingerprint = number_attribute(root, "fingerprint");
  if (H5Aexists(root, "token") > 0) stored.header.token = number_attribute(root, "token");
  read_array(root, "state", H5T_NATIVE_UINT8, stored.header.state);
  read_array(root, "index", H5T_NATIVE_UINT64, stored.header.extents);
  return stored;
} catch (const Error&) {
  return {};
}

}  // namespace fanin::io::hdf5
