#pragma once

#include <hdf5.h>

#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "fanin/detail/base/function_ref.hpp"
#include "fanin/error.hpp"

namespace fanin::io::hdf5 {

/// "`action`: " and the cause that HDF5 gives for the call that has just failed.
Error last_error(std::string_view action, Error::Kind kind = Error::Kind::failed);

/// Passes on what an HDF5 function returned, unless it reports a failure.
template <class Result>
Result check(Result result, std::string_view action = "HDF5") {
  if (result < 0) throw last_error(action);
  return result;
}

/// Owns an HDF5 identifier of any kind.
class Handle {
 public:
  Handle() = default;
  /// Takes what an HDF5 function returned, and throws if that reports a failure.
  explicit Handle(hid_t id, std::string_view action = "HDF5") : id_(check(id, action)) {}
  Handle(Handle&& other) noexcept : id_(other.release()) {}
  Handle& operator=(Handle&& other) noexcept {
    std::swap(id_, other.id_);
    return *this;
  }
  ~Handle();

  /// Empty if the function failed.
  static Handle if_valid(hid_t id) { return id < 0 ? Handle() : Handle(id); }

  operator hid_t() const { return id_; }
  bool empty() const { return id_ < 0; }
  hid_t release() { return std::exchange(id_, H5I_INVALID_HID); }

 private:
  hid_t id_ = H5I_INVALID_HID;
};

/// A handle that is opened on use, and may be closed between uses to save memory.
class LazyHandle {
 public:
  explicit LazyHandle(std::function<hid_t()> open, Handle opened = {})
      : open_(std::move(open)), handle_(std::move(opened)) {}

  operator hid_t() const {
    if (handle_.empty()) handle_ = Handle(open_());
    return handle_;
  }
  /// It stays open if there is no way to open it again.
  void close() const {
    if (open_) handle_ = Handle();
  }

 private:
  std::function<hid_t()> open_;
  mutable Handle handle_;
};

/// Suppresses HDF5's error printing for its lifetime. The setting is global, so it is restored afterwards.
class QuietErrors {
 public:
  QuietErrors();
  QuietErrors(const QuietErrors&) = delete;
  QuietErrors& operator=(const QuietErrors&) = delete;
  ~QuietErrors();

 private:
  H5E_auto2_t printer_ = nullptr;
  void* printer_data_ = nullptr;
};

/// File access properties without locks, which many cluster file systems lack.
Handle unlocked_access();
/// Without HDF5's chunk cache: the reader has its own.
Handle open_for_reading(const std::string& path);
/// Throws if a program holds HDF5's write lock on the file, because unflushed data would read as zeros.
void require_no_writer(const std::string& path);
Error open_for_writing(const std::string& name);

/// Calls one of HDF5's functions that copy out a name and return its length.
std::string read_name(detail::FunctionRef<ssize_t(char* into, std::size_t size)> get);

/// Inside its file.
std::string path_of(hid_t object);

/// The names of a group's links, in creation order if the file tracks it.
std::vector<std::string> link_names(hid_t group);
/// Everything in a file, from "/" down, apart from the indexes of PyTables.
std::vector<std::string> object_paths(hid_t file);

/// Fixed-width UTF-8, padded with zeros.
Handle string_type(std::size_t bytes);

}  // namespace fanin::io::hdf5
