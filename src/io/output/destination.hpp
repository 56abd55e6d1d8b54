#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "fanin/detail/io/output.hpp"
#include "io/output/shared_file.hpp"
#include "io/output/shared_folder.hpp"

namespace fanin::io::output {

/// Where a result goes: to a file, a folder of parts, or a stream. For use inside `collectively`.
class Destination {
 public:
  /// Collective. Refuses now what could not be written later.
  Destination(detail::Runtime& runtime, const OutputSpec& spec, detail::FileRole role);

  detail::Runtime& runtime() const { return *runtime_; }
  const OutputSpec& spec() const { return spec_; }

  /// Standard output, a device or a pipe, which rank 0 writes in order.
  bool is_stream() const { return !file_ && !folder_; }
  using Put = detail::FunctionRef<void(std::string_view)>;
  /// Calls `produce` with a function by which rank 0 writes to the stream. A closed pipe is an error, not a
  /// signal.
  void stream(detail::FunctionRef<void(Put)> produce) const;
  /// Whether ranks may write beyond the file's end, so that its size need not be known first. On NFS only
  /// those of one host may.
  bool can_grow() const { return file_ && runtime_->hosts.names.size() == 1; }
  bool is_folder() const { return folder_.has_value(); }
  /// If it is neither a stream nor a folder.
  const SharedFile& file() const { return *file_; }
  const SharedFolder& folder() const { return *folder_; }

  /// Lets other outputs of the context go there.
  void release();

 private:
  detail::Runtime* runtime_;
  OutputSpec spec_;
  std::optional<SharedFile> file_;
  std::optional<SharedFolder> folder_;
  std::optional<detail::File>
      descriptor_;  ///< If the stream was open before: standard output, or `/dev/fd/N`.
  std::shared_ptr<const detail::FileUses::Claim> stream_claim_;  ///< If the stream is redirected to a file.
};

}  // namespace fanin::io::output
