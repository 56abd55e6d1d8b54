#pragma once

#include <sys/types.h>

#include <string>

namespace fanin::detail {

/// What /proc/self/mountinfo says of a file system.
struct Mount {
  std::string type;  ///< Such as "nfs4" or "fuse.sshfs". Empty if the mount is not listed.
  std::string options;

  bool has_option(const std::string& option) const {
    return ("," + options + ",").find("," + option + ",") != std::string::npos;
  }
};

/// `device` is the `st_dev` of a file.
Mount mount_of(dev_t device);

}  // namespace fanin::detail
