#pragma once

#include <memory>
#include <string>

#include "base/file_uses.hpp"
#include "fanin/detail/base/file.hpp"
#include "fanin/detail/base/function_ref.hpp"
#include "fanin/detail/comm/runtime.hpp"
#include "io/output/file_layout.hpp"

namespace fanin::io {

/// A file that all ranks write together, and that is whole or absent. For use inside `collectively`.
///
/// Rank 0 makes a partial file, sizes it and writes its layout. The ranks then write their own bytes in
/// place, and rank 0 renames it. Between those steps there are only votes, so a failure anywhere ends all
/// ranks.
class SharedFile {
 public:
  /// How this rank can write the partial file.
  struct Access {
    bool all_ranks;            ///< Otherwise some rank cannot open it, and rank 0 must write everything.
    const detail::File* file;  ///< Null on the ranks that do not write.
  };

  /// Refuses now what could not be written later, and leaves nothing in the folder.
  SharedFile(detail::Runtime& runtime, std::string path, detail::FileRole role, bool overwrite);

  /// Collective. `layout` matters on rank 0 only. No byte may be written twice, by the layout or by any rank:
  /// NFS clients would undo each other's writes.
  void write(const FileLayout& layout, detail::FunctionRef<void(const Access&)> write_own_bytes) const;

  /// Lets other outputs of the context have this path.
  void release() { claim_.reset(); }

 private:
  detail::Runtime* runtime_;
  std::string path_;
  detail::FileRole role_;
  bool overwrite_;
  std::shared_ptr<const detail::FileUses::Claim> claim_;
};

}  // namespace fanin::io
