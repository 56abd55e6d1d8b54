#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <string>
#include <string_view>

#include "fanin/detail/base/function_ref.hpp"
#include "fanin/error.hpp"

namespace fanin::testing {

int world_rank();
int world_size();

/// A new folder that all ranks see, removed when the test program ends. Collective.
std::filesystem::path shared_folder();

/// Rank 0 writes the file, and every rank can read it on return. Collective.
std::string write_file(const std::filesystem::path& path, std::string_view content);
std::string read_file(const std::filesystem::path& path);

/// The message of the `Error` that `body` throws, or "(no error)".
std::string error_of(detail::FunctionRef<void()> body);

/// Runs `body` with each instruction set that the processor has.
void on_each_target(detail::FunctionRef<void()> body);

}  // namespace fanin::testing
