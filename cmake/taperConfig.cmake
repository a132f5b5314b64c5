# find_package(taper) gives the targets taper::taper (shared) and taper::taper_static.

include(CMakeFindDependencyMacro)
find_dependency(Threads)
include("${CMAKE_CURRENT_LIST_DIR}/taperTargets.cmake")
