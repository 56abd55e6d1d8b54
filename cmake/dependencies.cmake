# Everything comes from the system: nothing is downloaded at configure time.
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI REQUIRED COMPONENTS CXX)
set(HDF5_PREFER_PARALLEL ON)
find_package(HDF5 REQUIRED COMPONENTS C)
if(NOT HDF5_IS_PARALLEL AND NOT HDF5_PROVIDES_PARALLEL)  # HDF5 2 has the second name.
  message(FATAL_ERROR "fanin needs parallel HDF5 (libhdf5-openmpi-dev); set HDF5_ROOT to such a build")
endif()
find_package(Boost 1.74 REQUIRED CONFIG COMPONENTS serialization context)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(fanin_libraries REQUIRED IMPORTED_TARGET libdeflate libhwy libisal liblbfgs liblz4 libzstd libxxhash)
find_path(FAST_FLOAT_INCLUDE_DIR fast_float/fast_float.h REQUIRED)
