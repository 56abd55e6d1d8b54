#include "io/hdf5/classic_extent.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/statfs.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>

#include "fanin/detail/base/bytes.hpp"
#include "io/hdf5/handle.hpp"

namespace fanin::io::hdf5 {
namespace {

/// Writers of classic netCDF take no lock. But Linux refuses a read lease on a file that is open for writing,
/// which the file's owner can test. Network file systems also refuse leases for other reasons.
bool has_local_writer(const detail::File& file) {
  constexpr std::array<std::uint32_t, 5> local_types{EXT4_SUPER_MAGIC, XFS_SUPER_MAGIC, BTRFS_SUPER_MAGIC,
                                                     TMPFS_MAGIC, OVERLAYFS_SUPER_MAGIC};
  const int descriptor = file.descriptor();
  struct statfs system {};
  if (fstatfs(descriptor, &system) != 0 ||
      std::ranges::count(local_types, static_cast<std::uint32_t>(system.f_type)) == 0)
    return false;
  // If a writer opens the file while we hold the lease, we get a signal. Choose one that is ignored by
  // default.
  if (fcntl(descriptor, F_SETSIG, SIGURG) != 0) return false;
  if (fcntl(descriptor, F_SETLEASE, F_RDLCK) != 0) return errno == EAGAIN;
  fcntl(descriptor, F_SETLEASE, F_UNLCK);
  return false;
}

/// Those of one record, if it has records.
std::uint64_t bytes_of(const ClassicHeader::Variable& variable, const ClassicHeader& header) {
  Shape factors{H5Tget_size(variable.type)};
  for (std::size_t axis = variable.has_records ? 1 : 0; axis < variable.dimensions.size(); ++axis)
    factors.push_back(header.dimensions[variable.dimensions[axis]].length);
  return cell_count(factors);
}

/// Some writers pad a file with zeros.
bool holds_data_at(const detail::File& file, std::uint64_t offset, std::uint64_t bytes) {
  std::string block(std::min<std::uint64_t>(bytes, 1 << 20), '\0');
  block.resize(file.read_at(offset, block.data(), block.size()));
  return block.find_first_not_of('\0') != std::string::npos;
}

void require_values(const detail::File& file, std::uint64_t size, const ClassicHeader& header,
                    std::uint64_t records) {
  for (const ClassicHeader::Variable& variable : header.variables) {
    if (variable.has_records && records == 0) continue;
    const detail::Int128 end = detail::Int128{variable.address} + bytes_of(variable, header) +
                               (variable.has_records ? detail::Int128{records - 1} * header.record_bytes : 0);
    if (end <= size) continue;
    throw detail::input_error(fmt::format(
        "{} is cut off, or still being written: it has {} bytes, but the variable {}{} ends at byte {}",
        file.name(), size, detail::in_quotes(variable.name),
        variable.has_records ? fmt::format(", with {} record{},", records, records == 1 ? "" : "s") : "",
        end));
  }
}

}  // namespace

void require_whole(const detail::File& file, ClassicHeader& header) {
  if (has_local_writer(file)) throw open_for_writing(file.name());
  struct stat status {};
  fstat(file.descriptor(), &status);
  const std::uint64_t size = status.st_size;
  if (size < header.bytes) throw detail::input_error(file.name() + " is cut off inside its netCDF header");

  const auto first = std::ranges::find_if(header.variables, &ClassicHeader::Variable::has_records);
  if (first == header.variables.end() || header.record_bytes == 0)
    return require_values(file, size, header, 0);
  hsize_t& records = header.dimensions[first->dimensions.front()].length;
  const std::uint64_t stored = size - std::min(size, first->address);
  if (!header.counts_records) records = (stored + header.record_bytes - 1) / header.record_bytes;
  require_values(file, size, header, records);

  // The record count is updated only when the writer syncs or closes the file, so extra records mean that it
  // is unfinished. But the netCDF library also leaves remnants of a long header past the end of a short file.
  if (stored / header.record_bytes > records && size > 2 * header.bytes &&
      holds_data_at(file, first->address + records * header.record_bytes, header.record_bytes)) {
    throw detail::input_error(fmt::format(
        "{} holds {} records, but its header counts {}: it is still being written, or its writer did not "
        "close it (wait for the writer, or copy the counted records to another file with nccopy)",
        file.name(), stored / header.record_bytes, records));
  }
}

}  // namespace fanin::io::hdf5
