#pragma once

#include <memory>

#include "io/text/table_inputs.hpp"

namespace fanin::io::text {

/// Whether the first input is a LAMMPS text dump, and no option says how to read it as plain text.
bool is_lammps_dump(const TableInputs& inputs);

/// The rows of all steps of all inputs, beside the values in their steps' headers.
std::unique_ptr<TableFiles> lammps_table(std::shared_ptr<TableInputs> inputs);

}  // namespace fanin::io::text
