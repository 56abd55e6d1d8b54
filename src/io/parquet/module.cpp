#include "io/parquet_module.hpp"

extern "C" const fanin::io::ParquetModule fanin_parquet_module{fanin::io::parquet::find_table,
                                                               fanin::io::parquet::writer};
