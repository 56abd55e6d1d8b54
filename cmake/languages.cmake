# C and Fortran: the targets fanin::c and fanin::fortran, and fanin.pc.

# Where several MPIs are installed, the wrappers for C and Fortran must be those beside the one for C++.
function(fanin_take_wrapper language name)
  string(REGEX REPLACE "mpi(cxx|c\\+\\+|CC)([^/]*)$" "${name}\\2" wrapper "${MPI_CXX_COMPILER}")
  if(NOT MPI_${language}_COMPILER AND NOT wrapper STREQUAL "${MPI_CXX_COMPILER}" AND EXISTS "${wrapper}")
    set(MPI_${language}_COMPILER "${wrapper}" CACHE FILEPATH "MPI compiler for ${language}" FORCE)
  endif()
endfunction()
fanin_take_wrapper(C mpicc)
fanin_take_wrapper(Fortran mpif90)

# The library's file alone, because its target would ask a project for C++ and Boost.
add_library(fanin_c INTERFACE)
add_library(fanin::c ALIAS fanin_c)
add_dependencies(fanin_c fanin)
target_include_directories(fanin_c INTERFACE ${PROJECT_SOURCE_DIR}/include)
find_package(MPI REQUIRED COMPONENTS C)
target_link_libraries(fanin_c INTERFACE $<TARGET_FILE:fanin> MPI::MPI_C)

# A project that fetches fanin gets the module if it has enabled Fortran itself.
option(FANIN_FORTRAN "Build the Fortran module if there is a Fortran compiler" ON)
if(FANIN_FORTRAN AND fanin_is_top_level)
  include(CheckLanguage)
  check_language(Fortran)
  if(CMAKE_Fortran_COMPILER)
    enable_language(Fortran)
    set(CMAKE_Fortran_FLAGS_RELEASE -O2)
    add_compile_options("$<$<COMPILE_LANG_AND_ID:Fortran,GNU>:-Wall;-Wno-function-elimination;-std=f2018>")
  endif()
endif()
if(FANIN_FORTRAN AND CMAKE_Fortran_COMPILER_LOADED)
  set(fanin_has_fortran ON)
  find_package(MPI QUIET OPTIONAL_COMPONENTS C Fortran)
endif()
add_subdirectory(fortran)

# The programs of the project that are written in Fortran. They need MPI's modules, for the same compiler.
function(fanin_fortran_program target source output)
  if(fanin_has_fortran AND MPI_Fortran_HAVE_F08_MODULE)
    add_executable(${target} ${source})
    target_link_libraries(${target} PRIVATE fanin::fortran)
    cmake_path(GET output PARENT_PATH folder)
    cmake_path(GET output FILENAME name)
    set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder}
      EXPORT_COMPILE_COMMANDS OFF)
  endif()
endfunction()

# Its paths are relative to the file itself, so that the installed tree may be moved.
function(fanin_install_pkg_config)
  foreach(folder LIBDIR INCLUDEDIR)
    file(RELATIVE_PATH ${folder} ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_${folder}})
  endforeach()
  list(TRANSFORM MPI_C_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE cflags)
  list(JOIN cflags " " cflags)
  list(JOIN MPI_C_LIBRARIES " " mpi_libraries)
  if(fanin_has_fortran)
    set(fortran_library -lfanin_fortran)
  endif()
  configure_file(cmake/fanin.pc.in fanin.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/fanin.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()
fanin_install_pkg_config()
