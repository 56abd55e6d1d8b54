find_package(CLI11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(fanin_program ${sources})
target_link_libraries(fanin_program PRIVATE fanin fmt::fmt CLI11::CLI11)
target_compile_definitions(fanin_program PRIVATE FANIN_VERSION="${PROJECT_VERSION}"
  FANIN_MPIEXEC="${MPIEXEC_EXECUTABLE}" FANIN_MPIEXEC_RANKS_FLAG="${MPIEXEC_NUMPROC_FLAG}")
set_target_properties(fanin_program PROPERTIES OUTPUT_NAME fanin RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

if(NOT CMAKE_CROSSCOMPILING)
  add_custom_command(TARGET fanin_program POST_BUILD BYPRODUCTS fanin.1 COMMAND fanin_program __manual > fanin.1)
endif()

add_subdirectory(bench)
if(BUILD_TESTING)
  add_subdirectory(examples)
endif()
