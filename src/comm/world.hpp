#pragma once

#include <string>

#include "comm/launcher.hpp"

namespace fanin::detail {

/// The MPI library's name and version.
std::string mpi_version();

/// MPI's lifetime. If the program has started MPI itself, that is left alone.
class World {
 public:
  World(int argc, char** argv);
  World(const World&) = delete;
  World& operator=(const World&) = delete;
  ~World();

  int rank() const { return rank_; }
  /// Throws if another MPI's launcher has started the ranks: each would do the whole job on its own.
  void check_launcher() const;
  [[noreturn]] static void abort(int status);

 private:
  bool owned_ = false;
  int rank_ = 0;
  int size_ = 1;
};

}  // namespace fanin::detail
