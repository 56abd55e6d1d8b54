#pragma once

#include <memory>
#include <string>

#include "fanin/detail/base/function_ref.hpp"
#include "io/input_reader.hpp"

// All that calls libcurl is in io/webhdfs, which is a library of its own, loaded on first use.

namespace fanin::io {
namespace webhdfs {

/// Calls `found` for each file that the URL of a file, a folder or a glob stands for, in natural order.
/// Throws if there is none. Their `blocks` are not known yet, but `found` is told about how many each has.
void find_files(const std::string& url, const Heartbeat& heartbeat,
                detail::FunctionRef<void(InputFile file, std::uint64_t blocks)> found);
/// Empty if the server does not tell, as gateways do not.
BlockMap locate_blocks(const InputFile& file, const Heartbeat& heartbeat);
std::unique_ptr<InputReader> open_reader(const InputFile& file, Heartbeat heartbeat);

}  // namespace webhdfs

struct WebHdfsModule {
  decltype(&webhdfs::find_files) find_files;
  decltype(&webhdfs::locate_blocks) locate_blocks;
  decltype(&webhdfs::open_reader) open_reader;
};

const WebHdfsModule& webhdfs_module();

}  // namespace fanin::io
