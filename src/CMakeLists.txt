# The layers, from the bottom up. Each uses only those before it.
set(layers base codec comm combine shuffle tree io dataset table bindings)

# Shared, so that a user's project links none of the private dependencies.
add_library(fanin SHARED)
add_library(fanin::fanin ALIAS fanin)

# An empty library under fanin's name. A module that is linked to it depends on fanin without a cycle in the build,
# and so finds fanin's symbols even if those are not global, as in Python.
file(CONFIGURE OUTPUT stand-in/empty.c CONTENT "typedef int nothing;\n")
add_library(fanin_stand_in SHARED ${CMAKE_CURRENT_BINARY_DIR}/stand-in/empty.c)
set_target_properties(fanin_stand_in PROPERTIES OUTPUT_NAME fanin LIBRARY_OUTPUT_DIRECTORY stand-in
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

# Builds io/FOLDER into the library fanin_FOLDER, which links the libraries that follow. fanin loads it on first use
# (io/module.hpp). So it is built first, and finds fanin's symbols at run time.
function(fanin_add_module folder)
  file(GLOB sources CONFIGURE_DEPENDS io/${folder}/*.cpp)
  add_library(fanin_${folder} SHARED ${sources})
  set_target_properties(fanin_${folder} PROPERTIES OUTPUT_NAME fanin-${folder}-${PROJECT_VERSION})
  target_link_libraries(fanin_${folder} PRIVATE ${ARGN})
  target_link_options(fanin_${folder} PRIVATE LINKER:-z,undefs
    LINKER:--push-state,--no-as-needed $<TARGET_FILE:fanin_stand_in> LINKER:--pop-state)
  add_dependencies(fanin_${folder} fanin_stand_in)
  add_dependencies(fanin fanin_${folder})
  set_property(GLOBAL APPEND PROPERTY fanin_modules fanin_${folder})
  set_property(GLOBAL APPEND PROPERTY fanin_module_sources ${sources})
endfunction()

fanin_add_module(hdf5 HDF5::HDF5)
if(fanin_parquet_libraries_FOUND AND TARGET Snappy::snappy)
  fanin_add_module(parquet PkgConfig::fanin_parquet_libraries Snappy::snappy)
else()
  target_compile_definitions(fanin PRIVATE FANIN_LACKS_PARQUET)
  message(NOTICE "fanin is built without Thrift, Snappy and Brotli, and will neither read nor write Parquet")
endif()
if(CURL_FOUND)
  fanin_add_module(webhdfs CURL::libcurl)
  set_source_files_properties(io/webhdfs_module.cpp PROPERTIES COMPILE_DEFINITIONS FANIN_HAS_WEBHDFS)
endif()
if(FANIN_CLASSIC_NETCDF AND PNETCDF_INCLUDE_DIR AND PNETCDF_LIBRARY)
  target_compile_definitions(fanin_hdf5 PRIVATE FANIN_HAS_PNETCDF)
  target_include_directories(fanin_hdf5 SYSTEM PRIVATE ${PNETCDF_INCLUDE_DIR})
  target_link_libraries(fanin_hdf5 PRIVATE ${PNETCDF_LIBRARY})
else()
  message(NOTICE "fanin is built without PnetCDF, and will not read classic netCDF")
endif()

get_property(modules GLOBAL PROPERTY fanin_modules)
get_property(module_sources GLOBAL PROPERTY fanin_module_sources)
foreach(layer IN LISTS layers)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${layer}/*.cpp)
  list(REMOVE_ITEM sources ${module_sources})
  list(FILTER sources EXCLUDE REGEX "/io/(parquet|webhdfs)/[^/]*$") # Also where they are left out.
  target_sources(fanin PRIVATE ${sources})
endforeach()

# What the library's own sources and the tests see beyond the public headers.
add_library(fanin_internals INTERFACE)
target_include_directories(fanin_internals INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(fanin_internals SYSTEM INTERFACE ${FAST_FLOAT_INCLUDE_DIR})
target_link_libraries(fanin_internals INTERFACE
  fmt::fmt nlohmann_json::nlohmann_json PkgConfig::fanin_libraries Boost::context ${CMAKE_DL_LIBS})

foreach(target fanin ${modules})
  fanin_unite_by_folder(${target})
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_include_directories(${target}
    PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_compile_definitions(${target} PRIVATE FANIN_VERSION="${PROJECT_VERSION}")
  # Fused multiply-adds would break the error-free additions of exact sums, and make bits depend on the CPU.
  target_compile_options(${target} PRIVATE -ffp-contract=off -fno-semantic-interposition)
  # For aarch64, GCC 12's dead-code pass on RTL never ends on some of the vector kernels.
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
    target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fno-dce>)
  endif()
  # `omp simd` marks loops that must be vectorised even at -O2. It brings no threads and no run-time library.
  target_compile_options(${target} PRIVATE -fopenmp-simd)
  # A project that fetches fanin and names no build type would get it unoptimised.
  target_compile_options(${target} PRIVATE $<$<CONFIG:>:-O2>)
  set_target_properties(${target} PROPERTIES VISIBILITY_INLINES_HIDDEN ON)
  target_link_libraries(${target}
    PUBLIC MPI::MPI_CXX Boost::serialization PRIVATE $<BUILD_INTERFACE:fanin_internals>)
  target_link_options(${target} PRIVATE LINKER:--as-needed)
endforeach()

target_include_directories(fanin SYSTEM PRIVATE ${RE2_INCLUDE_DIR} ${LBFGS_INCLUDE_DIR})
target_link_libraries(fanin PRIVATE ${RE2_LIBRARY} ${LBFGS_LIBRARY})
target_compile_definitions(fanin
  PRIVATE FANIN_HDF5_VERSION="${HDF5_VERSION}" FANIN_HDF5_MODULE="$<TARGET_FILE_NAME:fanin_hdf5>")
set_target_properties(fanin PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
