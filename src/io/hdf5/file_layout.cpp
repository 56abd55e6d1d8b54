#include "io/hdf5/file_layout.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <new>

namespace fanin::io::hdf5 {
namespace {

/// A file of the driver below. HDF5's core driver would allocate memory for the datasets' values too.
struct LayoutFile : H5FD_t {
  FileLayout* layout;
};

FileLayout& layout_behind(const H5FD_t* file) { return *static_cast<const LayoutFile*>(file)->layout; }

/// A virtual file driver that keeps what HDF5 writes in a `FileLayout`. Its driver info points to that.
H5FD_class_t layout_driver() {
  H5FD_class_t driver{};
#ifdef H5FD_CLASS_VERSION
  driver.version = H5FD_CLASS_VERSION;
  driver.value = 511;  // From the range for unregistered drivers. It is not stored in files.
#endif
  driver.name = "fanin_layout";
  driver.maxaddr = std::numeric_limits<std::int64_t>::max();
  driver.fc_degree = H5F_CLOSE_WEAK;
  driver.fapl_size = sizeof(void*);
  driver.open = [](const char* /*name*/, unsigned /*flags*/, hid_t access, haddr_t /*most*/) -> H5FD_t* {
    return new (std::nothrow) LayoutFile{{}, *static_cast<FileLayout* const*>(H5Pget_driver_info(access))};
  };
  driver.close = [](H5FD_t* file) {
    delete static_cast<LayoutFile*>(file);
    return 0;
  };
  driver.query = [](const H5FD_t* /*file*/, unsigned long* features) {
    *features = H5FD_FEAT_AGGREGATE_METADATA;
    return 0;
  };
  driver.get_eoa = [](const H5FD_t* file, H5FD_mem_t /*type*/) -> haddr_t {
    return layout_behind(file).size;
  };
  driver.get_eof = driver.get_eoa;
  driver.set_eoa = [](H5FD_t* file, H5FD_mem_t /*type*/, haddr_t end) {
    layout_behind(file).size = end;
    return 0;
  };
  driver.read = [](H5FD_t* file, H5FD_mem_t /*type*/, hid_t /*transfer*/, haddr_t offset, std::size_t size,
                   void* into) {
    layout_behind(file).read(offset, {static_cast<char*>(into), size});
    return 0;
  };
  driver.write = [](H5FD_t* file, H5FD_mem_t /*type*/, hid_t /*transfer*/, haddr_t offset, std::size_t size,
                    const void* bytes) {
    try {
      layout_behind(file).write(offset, {static_cast<const char*>(bytes), size});
      return 0;
    } catch (const std::bad_alloc&) {
      return -1;
    }
  };
  const std::array<H5FD_mem_t, H5FD_MEM_NTYPES> free_lists = H5FD_FLMAP_DICHOTOMY;
  std::ranges::copy(free_lists, driver.fl_map);
  return driver;
}

Handle add_contiguous(hid_t file, const std::string& name, hid_t type, const std::vector<hsize_t>& shape,
                      H5D_alloc_time_t allocation) {
  const Handle link(H5Pcreate(H5P_LINK_CREATE));
  check(H5Pset_char_encoding(link, H5T_CSET_UTF8));
  const Handle creation(H5Pcreate(H5P_DATASET_CREATE));
  check(H5Pset_alloc_time(creation, allocation));
  check(H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER));
  check(H5Pset_obj_track_times(creation, false));
  const Handle space(H5Screate_simple(static_cast<int>(shape.size()), shape.data(), nullptr));
  return Handle(H5Dcreate2(file, name.c_str(), type, space, link, creation, H5P_DEFAULT),
                "cannot store " + detail::in_quotes(name) + " in HDF5");
}

}  // namespace

FileLayout lay_out_file(hid_t creation_properties, detail::FunctionRef<void(hid_t file)> describe) {
  const QuietErrors quiet;
  FileLayout layout;
  const FileLayout* const driver_info = &layout;
  const H5FD_class_t driver_class = layout_driver();
  const Handle driver(H5FDregister(&driver_class));
  const Handle access(H5Pcreate(H5P_FILE_ACCESS));
  check(H5Pset_driver(access, driver, &driver_info));
  // This format has checksums on its metadata, and attributes of over 64 KiB, which a command can need.
  check(H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18));
  Handle file(H5Fcreate("layout", H5F_ACC_TRUNC, creation_properties, access));
  describe(file);
  check(H5Fclose(file.release()));
  return layout;
}

Handle reserve_dataset(hid_t file, const std::string& name, hid_t type, const std::vector<hsize_t>& shape) {
  return add_contiguous(file, name, type, shape, H5D_ALLOC_TIME_EARLY);
}

Handle declare_dataset(hid_t file, const std::string& name, hid_t type, const std::vector<hsize_t>& shape) {
  return add_contiguous(file, name, type, shape, H5D_ALLOC_TIME_LATE);
}

std::uint64_t values_offset(hid_t dataset) {
  if (H5Dget_storage_size(dataset) == 0) return 0;
  const haddr_t offset = H5Dget_offset(dataset);
  if (offset == HADDR_UNDEF) throw last_error("HDF5");
  return offset;
}

}  // namespace fanin::io::hdf5
