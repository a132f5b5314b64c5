cmake_minimum_required(VERSION 3.25)
project(taper VERSION 0.1.0 DESCRIPTION "A small, fast replacement for libtorch" LANGUAGES CXX)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Release, RelWithDebInfo, MinSizeRel or Debug" FORCE)
endif()

option(BUILD_TESTING "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(TAPER_PYTHON "Build the Python module, which needs nanobind" OFF)
set(TAPER_SANITIZE "" CACHE STRING "Sanitizers, as -fsanitize takes them, such as address,undefined")

include(cmake/Dependencies.cmake)
include(cmake/Backends.cmake)
include(cmake/CompileOptions.cmake)

add_subdirectory(src)
add_subdirectory(cli)
if(TAPER_PYTHON)
  add_subdirectory(bindings/python)
endif()
include(cmake/Install.cmake)

if(BUILD_TESTING AND PROJECT_IS_TOP_LEVEL)
  enable_testing()
  add_subdirectory(tests)
  if(TAPER_BACKENDS)
    add_subdirectory(bench)
  endif()
endif()
