# The text reader alone, under libFuzzer and the sanitizers. It needs Clang; docs/text-tables.md has the commands.
file(GLOB csv_fuzz_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/io/text/*.cpp)
list(FILTER csv_fuzz_sources EXCLUDE REGEX "/(lines|splits|table)\\.cpp$")
foreach(source base/bytes base/error base/file io/column)
  list(APPEND csv_fuzz_sources ${PROJECT_SOURCE_DIR}/src/${source}.cpp)
endforeach()

add_executable(csv_fuzz ${CMAKE_CURRENT_LIST_DIR}/csv_fuzz.cpp ${csv_fuzz_sources})
target_compile_features(csv_fuzz PRIVATE cxx_std_20)
target_include_directories(csv_fuzz PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_compile_options(csv_fuzz PRIVATE -O1 -g1 -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
target_compile_definitions(csv_fuzz PRIVATE _GLIBCXX_ASSERTIONS)
target_link_options(csv_fuzz PRIVATE -fsanitize=fuzzer,address,undefined)
target_link_libraries(csv_fuzz PRIVATE fanin_internals MPI::MPI_CXX)
