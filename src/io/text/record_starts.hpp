#pragma once

#include "io/text/slice_reader.hpp"

namespace fanin::io::text {

/// The offset and line of the first record at or after each cut, as a reader from the file's start would find
/// them. Unlike `seek_record`, it does not rely on well-formed quotes, but it reads the files. Collective.
std::map<FileCut, Window::Mark> find_record_starts(const Splits& splits, SliceReader& reader);

}  // namespace fanin::io::text
