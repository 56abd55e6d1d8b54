#pragma once

#include <cstdint>
#include <map>

#include "io/hdf5/virtual_sources.hpp"

namespace fanin::io::hdf5 {

/// Reads a virtual dataset directly from its sources. HDF5 would silently return fill values for a source
/// that it cannot open, and would keep every source open.
class VirtualReader {
 public:
  /// Reads elements as `type`, with the transfer properties `transfer`. The arguments must outlive it.
  VirtualReader(const VirtualLayout& layout, hid_t type, hid_t transfer)
      : layout_(layout), type_(type), transfer_(transfer) {}

  /// Like `H5Dread`.
  void read(hid_t in_memory, hid_t wanted, char* into);

 private:
  struct OpenSource {
    Handle dataset;
    std::uint64_t last_read = 0;
  };

  void read(const VirtualLayout& layout, hid_t in_memory, hid_t wanted, char* into);
  void fill(const VirtualLayout& layout, hid_t in_memory, char* into) const;
  hid_t open(const Mapping& mapping);
  const InputFile& own_copy(const Mapping& mapping);

  const VirtualLayout& layout_;
  hid_t type_;
  hid_t transfer_;
  std::map<const Mapping*, OpenSource> open_;
  std::map<const Mapping*, InputFile> own_copies_;
  std::uint64_t reads_ = 0;
};

}  // namespace fanin::io::hdf5
