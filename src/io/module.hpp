#pragma once

namespace fanin::io {

/// Loads the library that is built from io/`folder`, and returns the address of its `fanin_FOLDER_module`.
/// `what` is for messages: the format that it supports, such as "HDF5".
const void* load_module(const char* folder, const char* what);

}  // namespace fanin::io
