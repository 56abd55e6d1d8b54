# Each NAME.cpp is the target bench_NAME and the program bench/NAME. The scripts build those that they need.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  add_executable(bench_${name} EXCLUDE_FROM_ALL ${source})
  target_link_libraries(bench_${name} PRIVATE fanin)
  set_target_properties(bench_${name} PROPERTIES
    OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
endforeach()
# The scaling experiments run it when they are given no command.
set_target_properties(bench_sweep PROPERTIES EXCLUDE_FROM_ALL OFF)
# An empty MPI program must not load the library.
set_target_properties(bench_limits PROPERTIES LINK_LIBRARIES MPI::MPI_CXX)
target_compile_features(bench_limits PRIVATE cxx_std_20)
fanin_fortran_program(bench_in_situ in_situ.f90 bench/in_situ)
add_subdirectory(simulated)
