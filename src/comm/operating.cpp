#include "comm/operating.hpp"

namespace fanin::detail {

const Communicator*& operating() {
  thread_local const Communicator* communicator = nullptr;
  return communicator;
}

}  // namespace fanin::detail
