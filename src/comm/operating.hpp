#pragma once

namespace fanin::detail {

class Communicator;

/// The communicator whose operation this thread is in, or null.
const Communicator*& operating();

}  // namespace fanin::detail
