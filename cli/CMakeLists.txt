# The `taper` command. It links the static library, so that the file can be moved anywhere.

find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_path(STB_INCLUDE_DIR stb_image.h PATH_SUFFIXES stb REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(taper_cli ${sources})
set_target_properties(taper_cli PROPERTIES OUTPUT_NAME taper)
target_include_directories(taper_cli SYSTEM PRIVATE ${RAPIDJSON_INCLUDE_DIR} ${STB_INCLUDE_DIR})
target_link_libraries(taper_cli PRIVATE taper_static CLI11::CLI11 fmt::fmt-header-only)
# The library does the work, so more optimization here would only add build time.
target_compile_options(taper_cli PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O1>)
