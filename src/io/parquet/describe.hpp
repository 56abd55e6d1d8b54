#pragma once

#include <string>

#include "io/parquet/catalog.hpp"

namespace fanin::io::parquet {

/// For `fanin schema`: the first file's rows and columns, and the table's other columns.
std::string describe(FileSet& files, const Catalog& catalog);

}  // namespace fanin::io::parquet
