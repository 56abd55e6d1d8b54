// Takes the place of the library's file of this name, because simulated ranks share one thread.

#include "comm/operating.hpp"

#include <simgrid/actor.h>

#include <unordered_map>

const fanin::detail::Communicator*& fanin::detail::operating() {
  static std::unordered_map<aid_t, const Communicator*> by_rank;
  return by_rank[sg_actor_self_get_pid()];
}
