#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "fanin/error.hpp"

namespace fanin::detail {

/// An open file. Calls retry after short transfers and EINTR, and errors name the file.
class File {
 public:
  /// `flags` are those of open(2). `name` is what messages call the file, if not its path.
  File(const std::string& path, int flags, std::string name = {});
  /// Takes over an open descriptor.
  File(int descriptor, std::string name) : descriptor_(descriptor), name_(std::move(name)) {}
  File(File&& other) noexcept;
  File& operator=(File&& other) noexcept;
  ~File();

  int descriptor() const { return descriptor_; }
  const std::string& name() const { return name_; }

  /// Both return fewer than `size` bytes only at the file's end.
  std::size_t read_at(std::uint64_t offset, char* into, std::size_t size) const;
  std::size_t read(char* into, std::size_t size) const;

  void write_at(std::uint64_t offset, std::string_view bytes) const;
  void write(std::string_view bytes) const;
  void sync() const;

 private:
  int descriptor_;
  std::string name_;
};

}  // namespace fanin::detail
