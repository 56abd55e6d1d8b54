# With -DCMAKE_UNITY_BUILD=ON, a target is compiled as one file, which takes a fraction of the time from cold.
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
# g++ takes the sources in such a file for headers, in which it distrusts unnamed namespaces.
if(CMAKE_UNITY_BUILD)
  add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)
endif()

# Makes that one file per source folder. Highway's files include themselves once per CPU type, and stay alone.
function(fanin_unite_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    file(STRINGS ${source} includes_itself REGEX "hwy/foreach_target.h")
    if(includes_itself)
      # Unoptimised, Highway's operations are not inlined, which makes the kernels many times slower.
      set_property(SOURCE ${source} APPEND PROPERTY COMPILE_OPTIONS -O2)
    else()
      file(RELATIVE_PATH folder ${CMAKE_CURRENT_SOURCE_DIR} ${source})
      cmake_path(GET folder PARENT_PATH folder)
      string(MAKE_C_IDENTIFIER ${folder} group)
      set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
    endif()
  endforeach()
endfunction()
