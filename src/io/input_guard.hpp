#pragma once

#include <vector>

#include "io/inputs.hpp"

namespace fanin::io {

/// Keeps inputs and outputs apart. It drops the files of checkpoint folders from a listing, and records the
/// others, so that no output replaces one. Throws if an output is about to. Rank 0 must call it, inside
/// `collectively`.
void guard_inputs(detail::Runtime& runtime, std::vector<InputFile>& files);

}  // namespace fanin::io
