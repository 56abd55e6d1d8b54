#pragma once

#include <functional>

#include "command.hpp"

namespace fanin::jobs {

/// Parses the command line and runs the chosen job. Returns the exit status. `add_jobs` is called for each
/// step.
int run_program(int argc, char** argv, const std::function<void(const Command&)>& add_jobs);

}  // namespace fanin::jobs
