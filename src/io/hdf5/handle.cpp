#include "io/hdf5/handle.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <cerrno>

#include "fanin/detail/base/file.hpp"

namespace fanin::io::hdf5 {
namespace {

/// By default the cache grows to 32 MiB of stored bytes, which take several times that in memory.
void limit_metadata_cache(hid_t access) {
  H5AC_cache_config_t config{.version = H5AC__CURR_CACHE_CONFIG_VERSION};
  check(H5Pget_mdc_config(access, &config));
  config.initial_size = config.min_size = 1 << 20;
  config.max_size = 8 << 20;
  check(H5Pset_mdc_config(access, &config));
}

}  // namespace

Error last_error(std::string_view action, Error::Kind kind) {
  std::string cause = "HDF5 gives no cause";
  const auto keep_innermost = [](unsigned depth, const H5E_error2_t* error, void* text) -> herr_t {
    if (depth == 0 && error->desc != nullptr) *static_cast<std::string*>(text) = error->desc;
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_innermost, &cause);
  // For a failed system call, HDF5 buries the useful message among addresses and sizes.
  constexpr std::string_view marker = "error message = '";
  if (const std::size_t at = cause.find(marker); at != std::string::npos) {
    cause.erase(0, at + marker.size());
    cause = cause.substr(0, cause.find('\''));
  }
  return Error(std::string(action) + ": " + detail::printable(cause), kind);
}

Handle::~Handle() {
  // HDF5 has shut down by itself if MPI has.
  if (!empty() && H5Iis_valid(id_) > 0) H5Idec_ref(id_);
}

QuietErrors::QuietErrors() {
  H5Eget_auto2(H5E_DEFAULT, &printer_, &printer_data_);
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
}

QuietErrors::~QuietErrors() { H5Eset_auto2(H5E_DEFAULT, printer_, printer_data_); }

Handle unlocked_access() {
  Handle access(H5Pcreate(H5P_FILE_ACCESS));
  check(H5Pset_file_locking(access, false, true));
  return access;
}

Handle open_for_reading(const std::string& path) {
  const auto open_with = [&](const Handle& access) {
    check(H5Pset_cache(access, 0, 0, 0, 0));
    limit_metadata_cache(access);
    return Handle::if_valid(H5Fopen(path.c_str(), H5F_ACC_RDONLY, access));
  };
  const Handle unlocked = unlocked_access();
  if (Handle file = open_with(unlocked); !file.empty()) return file;
  const Error cause = last_error(detail::printable(path) + " cannot be opened as HDF5", Error::Kind::input);
  // HDF5 locks the files that it opens itself, for a link or a virtual dataset, and then refuses to open them
  // again without a lock.
  if (Handle file = open_with(Handle(H5Pcreate(H5P_FILE_ACCESS))); !file.empty()) return file;
  throw Error(cause);
}

void require_no_writer(const std::string& path) {
  // Any other failure means that the file system has no locks.
  const detail::File file(path, O_RDONLY);
  if (flock(file.descriptor(), LOCK_SH | LOCK_NB) == 0 || errno != EWOULDBLOCK) return;
  throw open_for_writing(file.name());
}

Error open_for_writing(const std::string& name) {
  return detail::input_error(
      name + " is open for writing, so it may not hold all its data yet: close it, or wait for its writer");
}

std::string read_name(detail::FunctionRef<ssize_t(char*, std::size_t)> get) {
  std::string name(check(get(nullptr, 0)), '\0');
  check(get(name.data(), name.size() + 1));
  return name;
}

std::string path_of(hid_t object) {
  return read_name([&](char* into, std::size_t size) { return H5Iget_name(object, into, size); });
}

std::vector<std::string> link_names(hid_t group) {
  std::vector<std::string> names;
  const auto add = [](hid_t, const char* name, const H5L_info_t*, void* list) -> herr_t {
    static_cast<std::vector<std::string>*>(list)->emplace_back(name);
    return 0;
  };
  unsigned order = 0;
  check(H5Pget_link_creation_order(Handle(H5Gget_create_plist(group)), &order));
  check(
      H5Literate(group, order != 0 ? H5_INDEX_CRT_ORDER : H5_INDEX_NAME, H5_ITER_INC, nullptr, add, &names));
  return names;
}

std::vector<std::string> object_paths(hid_t file) {
  std::vector<std::string> paths{"/"};
  const auto add = [](hid_t, const char* name, const H5L_info_t*, void* list) -> herr_t {
    static_cast<std::vector<std::string>*>(list)->push_back(std::string("/") + name);
    return 0;
  };
  check(H5Lvisit(file, H5_INDEX_NAME, H5_ITER_INC, add, &paths));
  std::erase_if(paths, [](const std::string& path) { return path.find("/_i_") != std::string::npos; });
  return paths;
}

Handle string_type(std::size_t bytes) {
  Handle type(H5Tcopy(H5T_C_S1));
  check(H5Tset_size(type, bytes));
  check(H5Tset_strpad(type, H5T_STR_NULLPAD));
  check(H5Tset_cset(type, H5T_CSET_UTF8));
  return type;
}

}  // namespace fanin::io::hdf5
