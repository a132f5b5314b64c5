# The `taper` command and speed_benchmark_torch. They link the static library, so that each file can be
# moved anywhere.

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(taper_cli ${sources})
set_target_properties(taper_cli PROPERTIES OUTPUT_NAME taper)
target_link_libraries(taper_cli PRIVATE taper_static CLI11::CLI11 fmt::fmt-header-only taper::RapidJSON
                      taper::stb_image)

add_executable(speed_benchmark_torch speed_benchmark/main.cpp)
target_link_libraries(speed_benchmark_torch PRIVATE taper_static CLI11::CLI11)

# The library does the work, so more optimization here would only add build time.
target_compile_options(speed_benchmark_torch PRIVATE -O0)
target_compile_options(taper_cli PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O1>)
