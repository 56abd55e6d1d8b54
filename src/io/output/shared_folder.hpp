#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "base/file_uses.hpp"
#include "fanin/detail/base/file.hpp"
#include "fanin/detail/base/function_ref.hpp"
#include "fanin/detail/comm/runtime.hpp"
#include "io/output/file_layout.hpp"

namespace fanin::io {

/// A folder of part files that is whole or absent. For use inside `collectively`.
///
/// Rank 0 makes a partial folder, each rank writes files of its own into it, and rank 0 renames it. No two
/// ranks open one file, so none waits for another's locks.
class SharedFolder {
 public:
  /// Makes the part with that number, which has its layout and is open for writing. The caller syncs it.
  /// Readers take the parts in the order of their numbers, which may have gaps.
  using MakePart = detail::FunctionRef<detail::File(int number, const FileLayout&)>;

  /// Refuses now what could not be written later. `ending` is that of the parts' names. Collective.
  SharedFolder(detail::Runtime& runtime, const std::string& path, std::string ending, bool overwrite);

  /// Collective.
  void write(detail::FunctionRef<void(MakePart)> write_own_parts) const;

  /// Lets other outputs of the context have this path.
  void release() { claim_.reset(); }

 private:
  /// Throws unless the result may take the place of what is there. Returns the permissions that it may have.
  mode_t require_replaceable() const;
  /// Rank 0's `partial` path, once all hosts have found it. Collective.
  std::filesystem::path announce(const std::filesystem::path& partial) const;
  /// Leaves the older folder, if there is one, at `partial`.
  void put_in_place(const std::filesystem::path& partial) const;

  detail::Runtime* runtime_;
  std::string name_;              ///< For messages.
  std::filesystem::path target_;  ///< On rank 0.
  std::string ending_;
  bool overwrite_;
  std::shared_ptr<const detail::FileUses::Claim> claim_;
};

}  // namespace fanin::io
