#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

// The names of the files that fanin keeps in a checkpoint folder. It takes no other file there for its own.

namespace fanin::io {

/// The one part of a job of iterations.
inline constexpr const char* iteration_part_name = "fanin-part-iteration.h5";
/// A signal may reach only some ranks. The first to see it leaves this file for the others.
inline constexpr const char* suspend_marker_name = "fanin-suspend";

std::string checkpoint_part_name(std::uint32_t run, int rank, int number);

bool is_checkpoint_part(const std::filesystem::path& path);
/// A part, or the marker.
bool is_checkpoint_folder_file(const std::filesystem::path& path);

}  // namespace fanin::io
