# Installs the command, both libraries, the headers, and CMake and pkg-config packages. No installed
# file names the prefix, so the tree can be moved.

set(CMAKE_INSTALL_LIBDIR lib CACHE STRING "Where libraries go, relative to the prefix")
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# What a program that links libtaper.a must link too.
set(static_dependencies ${CMAKE_DL_LIBS})
if(NOT TAPER_FETCH_DEPS)
  list(PREPEND static_dependencies z)
endif()
target_link_libraries(taper_static INTERFACE
                      "$<INSTALL_INTERFACE:${static_dependencies};Threads::Threads>")

# Before 1.0, each minor version may change the ABI.
set_target_properties(taper PROPERTIES SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

install(TARGETS taper_cli speed_benchmark_torch)
install(TARGETS taper taper_static EXPORT taper INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/ TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)
if(TARGET taper_jar)
  install(FILES ${taper_jar_file} DESTINATION ${CMAKE_INSTALL_DATADIR}/java)
endif()

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/taper)
install(EXPORT taper NAMESPACE taper:: FILE taperTargets.cmake DESTINATION ${package_folder})
write_basic_package_version_file(taperConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/taperConfig.cmake ${PROJECT_BINARY_DIR}/taperConfigVersion.cmake
        DESTINATION ${package_folder})

file(RELATIVE_PATH headers_from_libraries ${CMAKE_INSTALL_FULL_LIBDIR}
     ${CMAKE_INSTALL_FULL_INCLUDEDIR})
list(TRANSFORM static_dependencies PREPEND -l OUTPUT_VARIABLE static_flags)
list(JOIN static_flags " " static_flags)
configure_file(cmake/taper.pc.in taper.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/taper.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
