# The layers, from the bottom up. Each uses only those before it.
set(layers base codec comm combine shuffle tree io dataset table)

# Shared, so that a user's project links neither HDF5 nor any other private dependency.
add_library(fanin SHARED)
add_library(fanin::fanin ALIAS fanin)
foreach(layer IN LISTS layers)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${layer}/*.cpp)
  target_sources(fanin PRIVATE ${sources})
endforeach()
fanin_unite_by_folder(fanin)

target_compile_features(fanin PUBLIC cxx_std_20)
target_include_directories(fanin
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_definitions(fanin PRIVATE FANIN_VERSION="${PROJECT_VERSION}" FANIN_HDF5_VERSION="${HDF5_VERSION}")
# Fused multiply-adds would break the error-free additions of exact sums, and make bits depend on the CPU.
target_compile_options(fanin PRIVATE -ffp-contract=off -fno-semantic-interposition)
# `omp simd` marks loops that must be vectorised even at -O2. It brings no threads and no run-time library.
target_compile_options(fanin PRIVATE -fopenmp-simd)
# A project that fetches fanin and names no build type would get it unoptimised.
target_compile_options(fanin PRIVATE $<$<CONFIG:>:-O2>)
set_target_properties(fanin PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
  VISIBILITY_INLINES_HIDDEN ON)

# What the library's own sources, the program and the tests see beyond the public headers.
add_library(fanin_internals INTERFACE)
target_include_directories(fanin_internals INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(fanin_internals SYSTEM INTERFACE ${FAST_FLOAT_INCLUDE_DIR})
target_link_libraries(fanin_internals INTERFACE
  HDF5::HDF5 fmt::fmt nlohmann_json::nlohmann_json PkgConfig::fanin_libraries Boost::context)

target_link_libraries(fanin PUBLIC MPI::MPI_CXX Boost::serialization PRIVATE $<BUILD_INTERFACE:fanin_internals>)
