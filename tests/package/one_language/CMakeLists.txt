# A user's project in C alone, or in Fortran alone.
cmake_minimum_required(VERSION 3.20)
project(in_situ LANGUAGES ${LANGUAGE})
find_package(fanin 0.2 REQUIRED)

if(LANGUAGE STREQUAL C)
  add_executable(in_situ in_situ.c)
  target_link_libraries(in_situ PRIVATE fanin::c)
else()
  add_executable(in_situ in_situ.f90)
  target_link_libraries(in_situ PRIVATE fanin::fortran)
endif()
