# Each NAME.cpp here becomes the libFuzzer program fuzz_NAME. Run it with -dict=tests/fuzz/NAME.dict, if there is one.
#   CC=clang CXX=clang++ cmake -S . -B build-fuzz -DFANIN_FUZZ=ON && cmake --build build-fuzz --target fuzz_NAME
set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
target_compile_options(fanin PRIVATE -O1 -fsanitize=fuzzer-no-link ${sanitizers})

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
foreach(source IN LISTS sources)
  get_filename_component(name ${source} NAME_WE)
  add_executable(fuzz_${name} ${source})
  target_include_directories(fuzz_${name} PRIVATE ..)
  target_link_libraries(fuzz_${name} PRIVATE fanin fanin_internals)
  target_compile_options(fuzz_${name} PRIVATE -O1 -fsanitize=fuzzer ${sanitizers})
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer ${sanitizers})
endforeach()
