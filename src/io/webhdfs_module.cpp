#include "io/webhdfs_module.hpp"

#include "fanin/error.hpp"
#include "io/module.hpp"

namespace fanin::io {

const WebHdfsModule& webhdfs_module() {
#ifdef FANIN_HAS_WEBHDFS
  static const void* const functions = load_module("webhdfs", "HDFS");
  return *static_cast<const WebHdfsModule*>(functions);
#else
  throw detail::usage_error("this build of fanin cannot read from HDFS: install libcurl, and build it again");
#endif
}

}  // namespace fanin::io
