# Declares the options and checks their values. Defines TAPER_OPTIONS, given_options (those given with
# -D and not yet taken up), builds_tests, links_statically and TAPER_SANITIZER_FLAGS.

set(given_options "")
get_property(names DIRECTORY PROPERTY CACHE_VARIABLES)
foreach(name IN LISTS names)
  # An entry has this text until something declares it, and again after each -D.
  get_property(help CACHE ${name} PROPERTY HELPSTRING)
  if(help MATCHES "specified on the command line")
    list(APPEND given_options ${name})
  endif()
endforeach()

set(TAPER_OPTIONS "")
function(taper_option name type default help)
  set(TAPER_OPTIONS ${TAPER_OPTIONS} ${name} PARENT_SCOPE)
  set(${name} "${default}" CACHE ${type} "${help}")
  set_property(CACHE ${name} PROPERTY HELPSTRING "${help}")
  string(TOUPPER "${${name}}" value)
  # CMake would take any other word, such as OF, for true.
  if(type STREQUAL "BOOL" AND NOT value MATCHES "^(ON|OFF|TRUE|FALSE|YES|NO|Y|N|1|0)$")
    taper_problem(${name} "expected ON or OFF, got \"${${name}}\"." "use -D${name}=ON or -D${name}=OFF.")
    set(${name} OFF PARENT_SCOPE)
  endif()
endfunction()

taper_option(TAPER_BLAS STRING builtin "For eager matrix products: builtin, auto, a BLAS's name, or its path")
taper_option(TAPER_LAPACK STRING auto "For linear algebra: auto, none, a LAPACK's name, or its path")
taper_option(TAPER_VULKAN BOOL OFF "Build the Vulkan back end, which needs glslc and volk")
taper_option(TAPER_CUDA BOOL OFF "Build the CUDA back end, which needs nvcc")
taper_option(TAPER_HIP BOOL OFF "Build the HIP back end, which needs hipcc")
taper_option(TAPER_HIP_ARCHITECTURES STRING "gfx1030;gfx90a" "The AMD GPUs to compile for")
taper_option(TAPER_PYTHON BOOL OFF "Build the Python module, which needs nanobind")
taper_option(TAPER_JAVA BOOL OFF "Build the Java binding, which needs a JDK except on Android")
taper_option(TAPER_SANITIZE STRING "" "Sanitizers, as -fsanitize takes them, such as address,undefined")
taper_option(TAPER_FETCH_DEPS BOOL OFF "Download the dependencies, for a target that has no packages")
taper_option(TAPER_STATIC_RUNTIME BOOL OFF "Link the C++ runtime into libtaper.so")
taper_option(SELECTED_OP_LIST FILEPATH "" "A YAML file of the ops to keep, as `taper ops` prints")

if(TAPER_PYTHON AND NOT SELECTED_OP_LIST STREQUAL "")
  taper_problem(TAPER_PYTHON "the Python module needs autograd, which an op list leaves out."
                "use -DTAPER_PYTHON=OFF, or -DSELECTED_OP_LIST= to build all ops.")
endif()

set(builds_tests OFF)
if(PROJECT_IS_TOP_LEVEL)
  string(COMPARE EQUAL "${SELECTED_OP_LIST}" "" has_all_ops)
  taper_option(BUILD_TESTING BOOL ${has_all_ops} "Build the tests")
  set(builds_tests ${BUILD_TESTING})

  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Release, RelWithDebInfo, MinSizeRel or Debug" FORCE)
  endif()
endif()

# A misspelt type has no flags, and so would build without optimization. Distributions have types of
# their own, such as None.
string(TOUPPER "${CMAKE_BUILD_TYPE}" type)
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_CXX_FLAGS_${type})
  taper_nearest(nearest "${type}" Release RelWithDebInfo MinSizeRel Debug)
  string(TOUPPER ${nearest} nearest_type)
  if(nearest_is_close AND NOT type STREQUAL nearest_type)
    taper_problem(CMAKE_BUILD_TYPE "${CMAKE_BUILD_TYPE} is no build type." "use -DCMAKE_BUILD_TYPE=${nearest}.")
  endif()
endif()

set(links_statically OFF)
if(" ${CMAKE_CXX_FLAGS} ${CMAKE_EXE_LINKER_FLAGS} ${CMAKE_EXE_LINKER_FLAGS_${type}} " MATCHES " --?static(-pie)? ")
  set(links_statically ON)
endif()

set(TAPER_SANITIZER_FLAGS "")
if(TAPER_SANITIZE)
  list(TRANSFORM TAPER_SANITIZE PREPEND -fsanitize= OUTPUT_VARIABLE TAPER_SANITIZER_FLAGS)
endif()
