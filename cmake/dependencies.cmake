# Everything comes from the system: nothing is downloaded at configure time.
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI REQUIRED COMPONENTS CXX)
# Serial HDF5 serves as well. Programs that link fanin and HDF5 mostly use the parallel one, and should load one copy.
option(HDF5_PREFER_PARALLEL "Take parallel HDF5 where a serial one is installed too" ON)
find_package(HDF5 REQUIRED COMPONENTS C)
find_package(Boost 1.74 REQUIRED CONFIG COMPONENTS serialization context)
find_package(fmt REQUIRED)
# Without it, HDFS is left out.
find_package(CURL 7.66)
find_package(nlohmann_json REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(fanin_libraries REQUIRED IMPORTED_TARGET libdeflate libhwy libisal liblz4 libzstd libxxhash)
# Not through pkg-config: some releases of RE2 ask there for -std=c++11.
find_path(RE2_INCLUDE_DIR re2/re2.h REQUIRED)
find_library(RE2_LIBRARY re2 REQUIRED)
# Without it, classic netCDF files are refused. It must be built for the same MPI.
option(FANIN_CLASSIC_NETCDF "Read classic netCDF if PnetCDF is installed" ON)
if(FANIN_CLASSIC_NETCDF)
  find_path(PNETCDF_INCLUDE_DIR pnetcdf.h)
  find_library(PNETCDF_LIBRARY pnetcdf)
endif()
find_path(FAST_FLOAT_INCLUDE_DIR fast_float/fast_float.h REQUIRED)
# Only Debian gives libLBFGS a pkg-config file.
find_path(LBFGS_INCLUDE_DIR lbfgs.h REQUIRED)
find_library(LBFGS_LIBRARY lbfgs REQUIRED)
# Without these, Parquet is refused.
pkg_check_modules(fanin_parquet_libraries IMPORTED_TARGET thrift libbrotlidec)
find_package(Snappy CONFIG QUIET)
