#include "io/hdf5_module.hpp"

namespace fanin::io::hdf5 {

extern "C" const Hdf5Module fanin_hdf5_module{find_table, writer, lay_out_header, read_header};

}  // namespace fanin::io::hdf5
