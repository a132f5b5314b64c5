# With TAPER_FETCH_DEPS, downloads the dependencies, and says where their headers are. No build script
# of theirs runs. Defines the targets ZLIB::ZLIB, CLI11::CLI11 and fmt::fmt-header-only, and zlib_objects.

include(FetchContent)

# Sets NAME_SOURCE_DIR. FETCHCONTENT_SOURCE_DIR_<NAME> names a copy to take in its place.
macro(taper_fetch name repository revision)
  FetchContent_Declare(${name} URL https://github.com/${repository}/archive/${revision}.tar.gz TLS_VERIFY ON
                       DOWNLOAD_EXTRACT_TIMESTAMP OFF SOURCE_SUBDIR no-build-script)
  FetchContent_MakeAvailable(${name})
endmacro()

taper_fetch(highway google/highway refs/tags/1.0.3)
taper_fetch(rapidjson Tencent/rapidjson refs/tags/v1.1.0)
taper_fetch(kissfft mborgerding/kissfft refs/tags/131.1.0)
taper_fetch(zlib madler/zlib refs/tags/v1.3.1)
taper_fetch(cli11 CLIUtils/CLI11 refs/tags/v2.1.2)
taper_fetch(fmt fmtlib/fmt refs/tags/9.1.0)
taper_fetch(stb nothings/stb 8b5f1f37b5b75829fc72d38e7b5d4bcbf8a26d55)

set(HWY_INCLUDE_DIR ${highway_SOURCE_DIR})
set(RAPIDJSON_INCLUDE_DIR ${rapidjson_SOURCE_DIR}/include)
set(STB_INCLUDE_DIR ${stb_SOURCE_DIR})
# An install has the header in a folder, and the source does not.
set(KISSFFT_INCLUDE_DIR ${PROJECT_BINARY_DIR}/kissfft)
file(COPY ${kissfft_SOURCE_DIR}/kissfft.hh DESTINATION ${KISSFFT_INCLUDE_DIR}/kissfft)

add_library(CLI11::CLI11 INTERFACE IMPORTED)
target_include_directories(CLI11::CLI11 INTERFACE ${cli11_SOURCE_DIR}/include)
add_library(fmt::fmt-header-only INTERFACE IMPORTED)
target_include_directories(fmt::fmt-header-only INTERFACE ${fmt_SOURCE_DIR}/include)
target_compile_definitions(fmt::fmt-header-only INTERFACE FMT_HEADER_ONLY=1)

# It becomes part of both libraries, under names that clash with no zlib of the program's.
enable_language(C)
add_library(ZLIB::ZLIB INTERFACE IMPORTED)
target_include_directories(ZLIB::ZLIB INTERFACE ${zlib_SOURCE_DIR})
target_compile_definitions(ZLIB::ZLIB INTERFACE Z_PREFIX)
set(zlib_sources adler32.c crc32.c inffast.c inflate.c inftrees.c zutil.c)
list(TRANSFORM zlib_sources PREPEND ${zlib_SOURCE_DIR}/)
add_library(taper_zlib OBJECT ${zlib_sources})
target_link_libraries(taper_zlib PRIVATE ZLIB::ZLIB)
target_compile_options(taper_zlib PRIVATE -w -ffunction-sections -fdata-sections)
set_target_properties(taper_zlib PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
set(zlib_objects $<TARGET_OBJECTS:taper_zlib>)
