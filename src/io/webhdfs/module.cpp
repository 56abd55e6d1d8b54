#include "io/webhdfs_module.hpp"

using namespace fanin::io;

extern "C" const WebHdfsModule fanin_webhdfs_module{webhdfs::find_files, webhdfs::locate_blocks,
                                                    webhdfs::open_reader};
