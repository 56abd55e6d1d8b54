# Programs for SimGrid's simulated ranks, in simulated/ under the build folder. scripts/build-simulated builds them.
#
# They link the library's own object files. Only the layers that name MPI's types are compiled again, with SMPI's
# headers. The two sets of objects agree on the layout of classes if MPI's handles are pointers, as SMPI's and Open
# MPI's are. The modules for HDF5, Parquet and HDFS call the real MPI, so simulated jobs read and write only text.
pkg_check_modules(simgrid QUIET IMPORTED_TARGET simgrid)
find_path(SMPI_INCLUDE_DIR smpi.h PATH_SUFFIXES smpi)
if(NOT simgrid_FOUND OR NOT SMPI_INCLUDE_DIR)
  return()
endif()
include(CheckTypeSize)
set(CMAKE_REQUIRED_LIBRARIES MPI::MPI_CXX)
set(CMAKE_EXTRA_INCLUDE_FILES mpi.h)
check_type_size(MPI_Comm fanin_mpi_handle_bytes LANGUAGE CXX)
if(NOT fanin_mpi_handle_bytes EQUAL CMAKE_SIZEOF_VOID_P)
  message(STATUS "There are no programs for simulated ranks, because those need a build with Open MPI")
  return()
endif()
# scripts/lint checks the library's sources once, as the real build has them.
set(CMAKE_EXPORT_COMPILE_COMMANDS OFF)

# smpicxx is not used: it turns every look at a clock into a switch to another rank, which empties the CPU's caches.
add_library(simulated_layers OBJECT EXCLUDE_FROM_ALL clock.cpp comm_dup.cpp operating.cpp testany.cpp)
foreach(layer comm dataset)
  file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/${layer}/*.cpp)
  list(FILTER sources EXCLUDE REGEX /comm/operating.cpp$)
  target_sources(simulated_layers PRIVATE ${sources})
  set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${layer})
endforeach()
set_target_properties(simulated_layers PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP POSITION_INDEPENDENT_CODE ON)
target_compile_features(simulated_layers PUBLIC cxx_std_20)
target_compile_definitions(simulated_layers PRIVATE FANIN_VERSION="${PROJECT_VERSION}" FANIN_HDF5_VERSION="none")
target_compile_options(simulated_layers PUBLIC -ffp-contract=off -fopenmp-simd -w)
target_include_directories(simulated_layers PUBLIC ${PROJECT_SOURCE_DIR}/include ${SMPI_INCLUDE_DIR})
target_link_libraries(simulated_layers
  PUBLIC fanin_internals Boost::serialization PkgConfig::simgrid ${RE2_LIBRARY} ${LBFGS_LIBRARY})
# SimGrid looks up `main`. Hiding all else binds the library to the clock of clock.cpp.
target_link_options(simulated_layers INTERFACE LINKER:-z,defs LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)

# Builds the sources that follow into the target simulated_NAME and the program simulated/NAME.
function(fanin_simulated_program name)
  add_library(simulated_${name} MODULE EXCLUDE_FROM_ALL ${ARGN})
  set(left_out "fanin[.]dir/([.]/)?(Unity/unity_)?(comm|dataset|bindings)[/_]")
  target_link_libraries(simulated_${name} PRIVATE simulated_layers)
  target_sources(simulated_${name} PRIVATE "$<FILTER:$<TARGET_OBJECTS:fanin>,EXCLUDE,${left_out}>")
  add_dependencies(simulated_${name} fanin)
  set_target_properties(simulated_${name} PROPERTIES
    OUTPUT_NAME ${name} PREFIX "" SUFFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/simulated)
endfunction()

fanin_simulated_program(sweep ../sweep.cpp)
fanin_simulated_program(weak_groupby ../weak_groupby.cpp)
if(BUILD_TESTING)
  fanin_simulated_program(counted_job ${PROJECT_SOURCE_DIR}/tests/cluster/counted_job.cpp)
  add_library(call_counter MODULE EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/tests/cluster/call_counter.cpp)
  target_compile_features(call_counter PRIVATE cxx_std_20)
  target_include_directories(call_counter SYSTEM PRIVATE ${SMPI_INCLUDE_DIR})
  target_link_libraries(call_counter PRIVATE PkgConfig::simgrid ${CMAKE_DL_LIBS})
  set_target_properties(call_counter PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/simulated)
  add_dependencies(simulated_counted_job call_counter)
endif()

# The experiments look for them beside the program.
foreach(file cluster.xml nodes.xml settings.txt)
  configure_file(${file} ${PROJECT_BINARY_DIR}/simulated/${file} COPYONLY)
endforeach()
set(hostfile "")
foreach(node RANGE 63)
  string(APPEND hostfile "node${node}:64\n")
endforeach()
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/simulated/nodes.txt CONTENT ${hostfile})
