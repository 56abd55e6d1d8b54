#include "io/hdf5/classic_header.hpp"

#ifdef FANIN_HAS_PNETCDF
#include <pnetcdf.h>
#endif

#include <array>
#include <cstdlib>

#include "base/limits.hpp"
#include "comm/world.hpp"
#include "fanin/error.hpp"

namespace fanin::io::hdf5 {

#ifdef FANIN_HAS_PNETCDF
namespace {

/// A file opened with PnetCDF, which reports each variable's byte offset. The netCDF library does not.
class PnetcdfFile {
 public:
  explicit PnetcdfFile(const detail::File& file) : file_(file) {
    // With the real path, MPI-IO would treat a colon as a file-system prefix, and would create a test file
    // next to it.
    const std::string path = "/proc/self/fd/" + std::to_string(file.descriptor());
    // Without a launcher, fanin starts Open MPI without the session folder that its OMPIO needs. ROMIO needs
    // none. The choice is read when the first file is opened.
    constexpr const char* io_setting = "OMPI_MCA_io";
    const bool chooses = !detail::launched_rank() && !detail::environment(io_setting);
    if (chooses) setenv(io_setting, "^ompio", 0);
    const int status = ncmpi_open(MPI_COMM_SELF, path.c_str(), NC_NOWRITE, MPI_INFO_NULL, &id_);
    if (chooses) unsetenv(io_setting);
    require(status);
  }
  PnetcdfFile(const PnetcdfFile&) = delete;
  PnetcdfFile& operator=(const PnetcdfFile&) = delete;
  ~PnetcdfFile() { ncmpi_close(id_); }

  ClassicHeader header() const {
    int dimensions = 0;
    int variables = 0;
    int unlimited = -1;
    require(ncmpi_inq(id_, &dimensions, &variables, nullptr, &unlimited));
    ClassicHeader header{.attributes = attributes(NC_GLOBAL),
                         .bytes = size(ncmpi_inq_header_size),
                         .record_bytes = size(ncmpi_inq_recsize)};
    for (int i = 0; i < dimensions; ++i) {
      Name name{};
      require(ncmpi_inq_dimname(id_, i, name.data()));
      header.dimensions.push_back({name.data(), size(ncmpi_inq_dimlen, i)});
    }
    for (int i = 0; i < variables; ++i) header.variables.push_back(variable(i, unlimited));
    if (unlimited < 0) return header;
    int format = 0;
    require(ncmpi_inq_format(id_, &format));
    header.counts_records =
        header.dimensions[unlimited].length != (format == NC_FORMAT_CDF5 ? UINT64_MAX : UINT32_MAX);
    return header;
  }

 private:
  using Name = std::array<char, NC_MAX_NAME + 1>;

  void require(int status) const {
    if (status == NC_NOERR) return;
    throw detail::input_error(
        file_.name() + " is classic netCDF, but its header is damaged or cut off: " + ncmpi_strerror(status));
  }

  /// Calls a function whose last argument takes a size.
  std::uint64_t size(auto inquire, auto... arguments) const {
    MPI_Offset result = 0;
    require(inquire(id_, arguments..., &result));
    return result;
  }

  static hid_t stored_type(nc_type type) {
    // From NC_BYTE on. PnetCDF has refused all others.
    const std::array types{H5T_STD_I8BE,   H5T_C_S1,       H5T_STD_I16BE, H5T_STD_I32BE,
                           H5T_IEEE_F32BE, H5T_IEEE_F64BE, H5T_STD_U8BE,  H5T_STD_U16BE,
                           H5T_STD_U32BE,  H5T_STD_I64BE,  H5T_STD_U64BE};
    return types.at(type - NC_BYTE);
  }

  static hid_t native_type(nc_type type) {
    const std::array types{H5T_NATIVE_INT8,   H5T_C_S1,          H5T_NATIVE_INT16, H5T_NATIVE_INT32,
                           H5T_NATIVE_FLOAT,  H5T_NATIVE_DOUBLE, H5T_NATIVE_UINT8, H5T_NATIVE_UINT16,
                           H5T_NATIVE_UINT32, H5T_NATIVE_INT64,  H5T_NATIVE_UINT64};
    return types.at(type - NC_BYTE);
  }

  std::vector<ClassicHeader::Attribute> attributes(int variable) const {
    int count = 0;
    require(ncmpi_inq_varnatts(id_, variable, &count));
    std::vector<ClassicHeader::Attribute> found;
    for (int i = 0; i < count; ++i) {
      Name name{};
      nc_type type = NC_NAT;
      require(ncmpi_inq_attname(id_, variable, i, name.data()));
      const std::uint64_t values = size(ncmpi_inq_att, variable, name.data(), &type);
      std::string bytes(values * H5Tget_size(native_type(type)), '\0');
      require(ncmpi_get_att(id_, variable, name.data(), bytes.data()));
      found.push_back({name.data(), native_type(type), std::move(bytes)});
    }
    return found;
  }

  ClassicHeader::Variable variable(int index, int unlimited) const {
    int axes = 0;
    require(ncmpi_inq_varndims(id_, index, &axes));
    Name name{};
    nc_type type = NC_NAT;
    std::vector<int> dimensions(axes);
    require(ncmpi_inq_var(id_, index, name.data(), &type, nullptr, dimensions.data(), nullptr));
    const bool has_records = axes > 0 && dimensions.front() == unlimited;
    return {name.data(),
            stored_type(type),
            std::move(dimensions),
            attributes(index),
            size(ncmpi_inq_varoffset, index),
            has_records};
  }

  const detail::File& file_;
  int id_ = -1;
};

}  // namespace

ClassicHeader ClassicHeader::read(const detail::File& file) { return PnetcdfFile(file).header(); }

#else

ClassicHeader ClassicHeader::read(const detail::File& file) {
  throw detail::input_error(
      file.name() +
      " is classic netCDF, and this fanin was built without PnetCDF: build it again with "
      "that library, or convert the file with nccopy -k nc4");
}

#endif

}  // namespace fanin::io::hdf5
