# Finds what the library needs, as the target taper_dependencies.

find_package(Threads REQUIRED)
# Only Highway's headers are used, so that taper links statically.
find_path(HWY_INCLUDE_DIR hwy/highway.h REQUIRED)
find_package(ZLIB REQUIRED)
find_path(RAPIDJSON_INCLUDE_DIR rapidjson/reader.h REQUIRED)
find_path(KISSFFT_INCLUDE_DIR kissfft/kissfft.hh REQUIRED)

add_library(taper_dependencies INTERFACE)
target_include_directories(taper_dependencies SYSTEM INTERFACE ${HWY_INCLUDE_DIR}
                           ${RAPIDJSON_INCLUDE_DIR} ${KISSFFT_INCLUDE_DIR})
target_link_libraries(taper_dependencies INTERFACE Threads::Threads ZLIB::ZLIB ${CMAKE_DL_LIBS})
