find_package(GTest REQUIRED)
find_package(ZLIB REQUIRED)

add_library(test_support STATIC support/main.cpp support/targets.cpp)
target_include_directories(test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(test_support PUBLIC FANIN_TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data")
target_link_libraries(test_support PUBLIC fanin fanin_internals GTest::gtest GTest::gmock ZLIB::ZLIB)
target_compile_options(test_support PUBLIC -fopenmp-simd)

# Runs COMMAND... as the test NAME, with the settings that let Open MPI start many ranks on a small machine.
function(fanin_add_test name)
  add_test(NAME ${name} COMMAND ${PROJECT_SOURCE_DIR}/tests/support/with-mpi-settings ${ARGN})
  set_tests_properties(${name} PROPERTIES TIMEOUT 900)
endfunction()

add_custom_target(cpp_tests)

# Builds FOLDER/*_test.cpp into one GoogleTest program, and runs it on each of the rank counts that follow.
function(fanin_test_folder folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*_test.cpp)
  if(NOT sources)
    return()
  endif()
  string(REPLACE "/" "_" name ${folder})
  add_executable(${name}_test ${sources})
  target_link_libraries(${name}_test PRIVATE test_support)
  target_compile_options(${name}_test PRIVATE $<$<CONFIG:Release>:-O1>)
  add_dependencies(cpp_tests ${name}_test)
  foreach(ranks IN LISTS ARGN)
    fanin_add_test(${name}.ranks${ranks}
      ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} $<TARGET_FILE:${name}_test>)
  endforeach()
endfunction()

fanin_test_folder(base 1)
fanin_test_folder(codec 1)
fanin_test_folder(combine 1)
fanin_test_folder(kernels 1)
fanin_test_folder(shuffle 1 2 3 7)
fanin_test_folder(tree 1 2 3 4 5 6 7 8)
fanin_test_folder(io/text 1 2 3 7)
fanin_test_folder(io/hdf5 1 2 3 7)
target_link_libraries(io_hdf5_test PRIVATE fanin_hdf5 HDF5::HDF5)
fanin_test_folder(io/output 1 2 3 7)
fanin_test_folder(dataset 1 2 3 7)
# These take a minute on 7 ranks, and exercise nothing there that they do not on 3.
set_tests_properties(dataset.ranks7 PROPERTIES ENVIRONMENT
  GTEST_FILTER=-Scratch.Room*:Lineage.LongLoops*:Chains/1.*Spill:Chains/2.*Spill:Chains/3.*Spill:Chains/4.*Spill)
fanin_test_folder(table 1 2 3 7)
fanin_test_folder(table/expression 1)
fanin_test_folder(table/groupby 1 2 3)
fanin_test_folder(table/numeric 1)
fanin_test_folder(bindings 1 3)
fanin_fortran_program(fortran_test fortran/module_test.f90 tests/fortran_test)

option(FANIN_FUZZ "Instrument the library and build the libFuzzer programs (needs Clang)" OFF)
if(FANIN_FUZZ)
  add_subdirectory(fuzz)
endif()

add_executable(faults program/faults.cpp)
target_link_libraries(faults PRIVATE fanin)
add_executable(many_partitions program/many_partitions.cpp)
target_link_libraries(many_partitions PRIVATE fanin)
add_executable(calling_rank program/calling_rank.cpp)
target_link_libraries(calling_rank PRIVATE MPI::MPI_CXX)

# The system's Python comes first, because that is where the distribution puts pytest and h5py.
find_program(FANIN_TEST_PYTHON python3 HINTS /usr/bin REQUIRED)
file(GLOB program_tests CONFIGURE_DEPENDS program/test_*.py)
foreach(file IN LISTS program_tests)
  string(REGEX REPLACE ".*/test_(.*)\\.py" "program.\\1" name ${file})
  fanin_add_test(${name} ${FANIN_TEST_PYTHON} -m pytest -q ${file})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "FANIN_BUILD=${PROJECT_BINARY_DIR};MPIEXEC=${MPIEXEC_EXECUTABLE}")
endforeach()

foreach(ranks 1 3)
  fanin_add_test(python.ranks${ranks} ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks}
    ${FANIN_TEST_PYTHON} -m pytest -q ${CMAKE_CURRENT_SOURCE_DIR}/python)
  set_tests_properties(python.ranks${ranks} PROPERTIES ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python)
endforeach()
