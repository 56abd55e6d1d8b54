# Each NAME.cpp here becomes the libFuzzer program fuzz_NAME, whose words are in NAME.dict.
# The test fuzz.NAME runs it briefly, and `scripts/stress fuzz` for longer.
set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
# Tracing every comparison and call would slow down the other tests, which share this library.
foreach(library fanin fanin_parquet)
  target_compile_options(${library}
    PRIVATE ${sanitizers} -fsanitize=fuzzer-no-link -fno-sanitize-coverage=trace-cmp,indirect-calls,stack-depth)
endforeach()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
foreach(source IN LISTS sources)
  get_filename_component(name ${source} NAME_WE)
  add_executable(fuzz_${name} ${source})
  target_include_directories(fuzz_${name} PRIVATE ..)
  target_link_libraries(fuzz_${name} PRIVATE fanin fanin_internals)
  target_compile_options(fuzz_${name} PRIVATE -fsanitize=fuzzer ${sanitizers})
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer ${sanitizers})
  # A binary format needs whole files to start from, and takes longer for each input.
  set(options -runs=10000 -len_control=5)
  file(GLOB seeds ${name}-seeds/*)
  if(seeds)
    list(JOIN seeds , seeds)
    set(options -runs=2000 -seed_inputs=${seeds})
  endif()
  fanin_add_test(fuzz.${name} $<TARGET_FILE:fuzz_${name}> -dict=${CMAKE_CURRENT_SOURCE_DIR}/${name}.dict
    -seed=1 ${options} -max_len=2000 -verbosity=0)
endforeach()
