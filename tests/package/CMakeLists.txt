# A user's project. It takes fanin from an installed package, or from a git repository if FANIN_URL is set.
cmake_minimum_required(VERSION 3.20)
project(wordcount LANGUAGES CXX)

if(FANIN_URL)
  include(FetchContent)
  FetchContent_Declare(fanin GIT_REPOSITORY ${FANIN_URL} GIT_TAG ${FANIN_TAG})
  FetchContent_MakeAvailable(fanin)
else()
  find_package(fanin 0.2 REQUIRED)
endif()

foreach(program wordcount tables)
  add_executable(${program} ${program}.cpp)
  target_link_libraries(${program} PRIVATE fanin::fanin)
endforeach()
