# Compiles each source once, for both libtaper.so and libtaper.a.

function(taper_object_library name)
  add_library(${name} OBJECT ${ARGN})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(${name} PRIVATE taper_dependencies)
  if(selected_ops)
    target_compile_options(${name} PRIVATE -fno-rtti)
  endif()
  set(objects ${objects} $<TARGET_OBJECTS:${name}> PARENT_SCOPE)
endfunction()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
file(GLOB simd_sources CONFIGURE_DEPENDS backends/cpu/simd/*.cpp)
file(GLOB gpu_sources backends/compute/*.cpp backends/gpu/*.cpp backends/vulkan/*.cpp plan/replay.cpp)
file(GLOB static_sources backends/blas/static/*.cpp)
file(GLOB nn_sources frontend/nn/*.cpp)
list(FILTER nn_sources EXCLUDE REGEX "archives[.]cpp$")
list(REMOVE_ITEM sources ${simd_sources} ${gpu_sources} ${static_sources} ${nn_sources}
     ${CMAKE_CURRENT_SOURCE_DIR}/core/no_demangler.cpp)
unset(gpu_sources)

set(objects ${zlib_objects})
if(selected_ops)
  # Only the loops over elements run for long, so all else is optimized for size.
  list(FILTER sources EXCLUDE REGEX "/src/frontend/(data|nn|optim)/[^/]*$")
  set(kernel_sources ${sources})
  list(FILTER kernel_sources INCLUDE REGEX "/src/(backends/cpu/[^/]*|core/parallel.cpp)$")
  list(FILTER kernel_sources EXCLUDE REGEX
       "/(convolution_output|dense_convolution|depthwise|elementwise|isa|normalize|plain_product|reduce|slabs|staged).cpp$")
  list(REMOVE_ITEM sources ${kernel_sources})
  taper_object_library(taper_kernels ${kernel_sources})
else()
  # Modules only call ops, and share many templates. As one file, optimized for size, they build in half
  # the time. clang-tidy, for which precompiled headers are off, needs the files apart.
  taper_object_library(taper_nn ${nn_sources})
  target_compile_options(taper_nn PRIVATE $<$<CONFIG:Release>:-Os>)
  if(NOT CMAKE_DISABLE_PRECOMPILE_HEADERS)
    set_target_properties(taper_nn PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  endif()
endif()

taper_object_library(taper_portable ${sources})
if(selected_ops)
  target_compile_options(taper_portable PRIVATE $<$<CONFIG:Release>:-Os>)
endif()
target_precompile_headers(taper_portable PRIVATE core/precompiled.h)
# Every op goes through these, so they are compiled as one, and their small functions inlined.
if(NOT CMAKE_DISABLE_PRECOMPILE_HEADERS)
  set_target_properties(taper_portable PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  set_source_files_properties(core/derivative.cpp core/device.cpp core/primitive.cpp core/shape.cpp
                              core/small_blocks.cpp core/storage.cpp core/tensor.cpp PROPERTIES UNITY_GROUP tensors)
endif()
set_source_files_properties(core/error.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON COMPILE_OPTIONS -frtti)
set_source_files_properties(core/version.cpp PROPERTIES
                            SKIP_PRECOMPILE_HEADERS ON COMPILE_DEFINITIONS TAPER_VERSION="${PROJECT_VERSION}")
set_source_files_properties(backends/blas/configured.cpp PROPERTIES
                            SKIP_PRECOMPILE_HEADERS ON COMPILE_DEFINITIONS "${TAPER_BLAS_DEFINITIONS}")
# Otherwise each complex product tests for NaN, to recover infinities that a transform loses anyway.
include(CheckCXXCompilerFlag)
check_cxx_compiler_flag(-fcx-limited-range TAPER_HAS_LIMITED_RANGE)
if(TAPER_HAS_LIMITED_RANGE)
  set_source_files_properties(backends/cpu/fourier.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON COMPILE_OPTIONS -fcx-limited-range)
endif()

taper_object_library(taper_c_api ${PROJECT_SOURCE_DIR}/bindings/c/c_api.cpp)
target_compile_options(taper_c_api PRIVATE $<$<CONFIG:Release>:-Os>)

# Each instruction set of backends/cpu/isa.h is a static Highway target of its own.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  set(TAPER_ISAS neon)
  set(highway_targets HWY_NEON)
else()
  set(TAPER_ISAS avx512 avx2 sse4)
  set(highway_targets HWY_AVX3 HWY_AVX2 HWY_SSE4)
endif()
set(TAPER_ISAS ${TAPER_ISAS} PARENT_SCOPE)
foreach(isa highway_target IN ZIP_LISTS TAPER_ISAS highway_targets)
  taper_object_library(taper_${isa} ${simd_sources})
  target_compile_definitions(
    taper_${isa} PRIVATE TAPER_ISA=${isa} HWY_BASELINE_TARGETS=${highway_target}
                         HWY_COMPILE_ONLY_STATIC HWY_DISABLE_PCLMUL_AES)
endforeach()

if(TAPER_BACKENDS)
  add_subdirectory(backends)
endif()

add_library(taper SHARED ${objects})
# Its calls of its own public functions then skip the dynamic linker's table.
target_link_options(taper PRIVATE LINKER:-Bsymbolic-functions)
if(selected_ops)
  target_link_options(taper PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
endif()
if(TAPER_STATIC_RUNTIME)
  target_link_options(taper PRIVATE -static-libstdc++ $<$<CXX_COMPILER_ID:GNU>:-static-libgcc>
                      LINKER:--exclude-libs,ALL)
endif()
if(selected_ops AND (TAPER_STATIC_RUNTIME OR ANDROID_STL STREQUAL c++_static))
  target_sources(taper PRIVATE core/no_demangler.cpp)
  # Only the runtime calls it, and that is linked after optimization.
  set_source_files_properties(core/no_demangler.cpp PROPERTIES COMPILE_OPTIONS -fno-lto)
endif()
# Android loads a library only if it is aligned for the device's pages.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64" OR ANDROID)
  target_link_options(taper PRIVATE LINKER:-z,max-page-size=16384)
endif()
add_library(taper_static STATIC ${objects} ${static_sources})
target_include_directories(taper_static PRIVATE ${PROJECT_SOURCE_DIR}/src)
set_target_properties(taper_static PROPERTIES OUTPUT_NAME taper)
foreach(library taper taper_static)
  add_library(taper::${library} ALIAS ${library})
  target_include_directories(${library} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_compile_features(${library} PUBLIC cxx_std_17)
  target_link_libraries(${library} PRIVATE $<BUILD_INTERFACE:taper_dependencies>)
endforeach()

# Only programs take the archives, which may not be fit for a shared library.
if(TAPER_LINKED_ARCHIVES)
  set(is_program "$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>")
  list(JOIN TAPER_LINKED_ARCHIVES "," archives)
  list(JOIN TAPER_LINKED_SYMBOLS ",-u," symbols)
  target_link_libraries(taper_static INTERFACE "$<BUILD_INTERFACE:$<${is_program}:$<LINK_GROUP:RESCAN,${archives}>>>")
  target_link_options(taper_static INTERFACE "$<BUILD_INTERFACE:$<${is_program}:-Wl,-u,${symbols}>>")
endif()
