include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/fanin)

# The installed tree may be moved as a whole. Libraries from modules are found where the build found them.
get_property(modules GLOBAL PROPERTY fanin_modules)
set_target_properties(fanin ${modules} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS fanin EXPORT fanin)
install(TARGETS ${modules})
if(TARGET fanin_program)
  file(RELATIVE_PATH libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  set_target_properties(fanin_program PROPERTIES
    INSTALL_RPATH "$ORIGIN/${libraries}" INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS fanin_program)
  install(DIRECTORY jobs/slurm DESTINATION ${CMAKE_INSTALL_DATADIR}/fanin USE_SOURCE_PERMISSIONS OPTIONAL)
  install(FILES ${PROJECT_BINARY_DIR}/jobs/fanin.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 OPTIONAL)
  install(FILES README.md CHANGELOG.md TYPE DOC)
  install(DIRECTORY docs TYPE DOC)
  install(FILES jobs/completions/fanin.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME fanin)
  install(FILES jobs/completions/_fanin DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)
  install(FILES jobs/completions/fanin.fish DESTINATION ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)
endif()
install(DIRECTORY include/fanin TYPE INCLUDE)

install(EXPORT fanin NAMESPACE fanin:: FILE fanin-targets.cmake DESTINATION ${package_folder})
configure_file(cmake/fanin-config.cmake.in fanin-config.cmake @ONLY)
write_basic_package_version_file(fanin-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/fanin-config.cmake ${PROJECT_BINARY_DIR}/fanin-config-version.cmake
  DESTINATION ${package_folder})
