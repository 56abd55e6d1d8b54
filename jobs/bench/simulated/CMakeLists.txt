# The library's own sources and sweep.cpp, built for SimGrid's SMPI by scripts/build-simulated.
# The file readers are left out, because HDF5 is tied to a real MPI.
cmake_minimum_required(VERSION 3.20)
project(fanin_simulated LANGUAGES CXX)

find_package(Boost 1.74 REQUIRED CONFIG COMPONENTS serialization context)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(libraries REQUIRED IMPORTED_TARGET libdeflate libisal liblz4 libxxhash libzstd simgrid)
find_path(SMPI_INCLUDE_DIR smpi.h PATH_SUFFIXES smpi REQUIRED)

cmake_path(SET root NORMALIZE ${PROJECT_SOURCE_DIR}/../../..)
# smpicxx would turn every look at a clock into a switch to another rank, which empties the CPU's caches.
add_library(sweep MODULE ../sweep.cpp clock.cpp comm_dup.cpp operating.cpp ${root}/src/io/checkpoint_names.cpp)
foreach(layer base codec comm combine shuffle tree io/output dataset)
  file(GLOB sources CONFIGURE_DEPENDS ${root}/src/${layer}/*.cpp)
  list(FILTER sources EXCLUDE REGEX /comm/operating.cpp$)
  target_sources(sweep PRIVATE ${sources})
  string(REPLACE "/" "_" group ${layer})
  set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${group})
endforeach()
set_target_properties(sweep PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP CXX_STANDARD 20 PREFIX "" SUFFIX "")
target_include_directories(sweep PRIVATE ${root}/include ${root}/src ${SMPI_INCLUDE_DIR})
target_compile_definitions(sweep PRIVATE NDEBUG FANIN_VERSION="simulated" FANIN_HDF5_VERSION="none")
target_compile_options(sweep PRIVATE -O2 -ffp-contract=off -fopenmp-simd -ffunction-sections -fdata-sections -w)
target_link_libraries(sweep PRIVATE
  Boost::serialization Boost::context fmt::fmt nlohmann_json::nlohmann_json PkgConfig::libraries)
# The job never calls the readers or checkpoints, so they may stay undefined.
target_link_options(sweep PRIVATE LINKER:--gc-sections,-z,lazy LINKER:--version-script=${PROJECT_SOURCE_DIR}/exports.map)

# The experiments look for them beside the program.
foreach(file cluster.xml settings.txt)
  configure_file(${file} ${file} COPYONLY)
endforeach()
