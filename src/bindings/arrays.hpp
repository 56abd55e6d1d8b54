#pragma once

#include "bindings/calls.hpp"

namespace fanin::bindings {

/// Converts the C description of an array, and fills in the default strides.
NamedArray named_array(const fanin_array& described);
std::vector<NamedArray> named_arrays(const fanin_array* described, std::size_t count);

}  // namespace fanin::bindings
