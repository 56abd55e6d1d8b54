# The package calls the library through ctypes, so building it needs no Python.
set(FANIN_PYTHON_DIR lib/python3/site-packages CACHE STRING "Where the Python package is installed")

# In the build folder it consists of links to its sources.
set(package ${CMAKE_CURRENT_BINARY_DIR}/fanin)
file(GLOB entries CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/fanin fanin/[a-z]* fanin/*.py)
file(MAKE_DIRECTORY ${package})
foreach(entry IN LISTS entries)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/fanin/${entry} ${package}/${entry} SYMBOLIC)
endforeach()
file(GENERATE OUTPUT ${package}/locations.txt CONTENT
  "library $<TARGET_FILE:fanin>\nprogram $<TARGET_FILE:fanin_program>\nsweep $<TARGET_FILE:bench_sweep>\n")

# Installed, it finds those files by relative paths, so the tree may be moved as a whole.
cmake_path(ABSOLUTE_PATH FANIN_PYTHON_DIR BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX} OUTPUT_VARIABLE site)
foreach(folder LIBDIR BINDIR LIBEXECDIR)
  file(RELATIVE_PATH ${folder} ${site}/fanin ${CMAKE_INSTALL_FULL_${folder}})
endforeach()
file(GENERATE OUTPUT installed/locations.txt CONTENT
  "library ${LIBDIR}/$<TARGET_SONAME_FILE_NAME:fanin>\nprogram ${BINDIR}/fanin\nsweep ${LIBEXECDIR}/fanin/sweep\n")
install(DIRECTORY fanin DESTINATION ${FANIN_PYTHON_DIR} PATTERN __pycache__ EXCLUDE)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/installed/locations.txt DESTINATION ${FANIN_PYTHON_DIR}/fanin)

# The scaling experiments run it.
file(RELATIVE_PATH libraries ${CMAKE_INSTALL_FULL_LIBEXECDIR}/fanin ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(bench_sweep PROPERTIES INSTALL_RPATH "$ORIGIN/${libraries}" INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS bench_sweep DESTINATION ${CMAKE_INSTALL_LIBEXECDIR}/fanin OPTIONAL)
