# Each NAME.cpp is the program examples/NAME. docs/guide.md quotes them, which test_manual_code.py checks.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  add_executable(example_${name} ${source})
  target_link_libraries(example_${name} PRIVATE fanin)
  set_target_properties(example_${name} PROPERTIES
    OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)
endforeach()

# docs/c-and-fortran.md quotes these two.
add_executable(example_in_situ_c in_situ.c)
target_link_libraries(example_in_situ_c PRIVATE fanin::c)
# Linked as C++, for the flags of a sanitised library. The package test links it as C.
set_target_properties(example_in_situ_c PROPERTIES LINKER_LANGUAGE CXX
  OUTPUT_NAME in_situ_c RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples EXPORT_COMPILE_COMMANDS OFF)
fanin_fortran_program(example_in_situ_fortran in_situ.f90 examples/in_situ_fortran)
