# The language level, warnings and code generation of every target in this project.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# The kernels are vectorized by hand, so -O3 would only add build time and size.
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")

# With a section for each function, the linker drops the kernels that no op reaches.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -ffunction-sections
                    -fdata-sections -fno-math-errno)
# Otherwise no public function, however small, could be inlined in the library itself.
add_compile_options(-fno-semantic-interposition)
# g++ would clear and copy small structs with `rep stos` and `rep movs`, which are slow to start.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  add_compile_options(-mstringop-strategy=libcall)
endif()
# clang 19 warns of what libstdc++ 12's own std::stable_sort calls.
add_compile_options($<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations>)
add_link_options(LINKER:--gc-sections)

list(TRANSFORM TAPER_BACKENDS PREPEND TAPER_ OUTPUT_VARIABLE backend_macros)
add_compile_definitions(${backend_macros})

if(selected_ops)
  add_compile_definitions(TAPER_HAS_OP_LIST)
  # Each saves a few hundredths of the size. Exceptions still have their tables.
  add_compile_options("$<$<CONFIG:Release>:-fomit-frame-pointer;-fno-asynchronous-unwind-tables;-fno-unwind-tables>")
  include_directories(${PROJECT_BINARY_DIR}/op_list)
  if(BLAS_value STREQUAL builtin)
    add_compile_definitions(TAPER_OPENS_NO_BLAS)
  endif()
  # It saves a seventh of the size.
  if(NOT DEFINED CMAKE_INTERPROCEDURAL_OPTIMIZATION)
    set(CMAKE_INTERPROCEDURAL_OPTIMIZATION_RELEASE ON)
    # CMake 3.25 takes an NDK of unknown version for an old one, and asks for gold, which is gone.
    if(ANDROID)
      set(CMAKE_CXX_LINK_OPTIONS_IPO "")
    endif()
  endif()
endif()

if(TAPER_SANITIZE)
  add_compile_options(${TAPER_SANITIZER_FLAGS} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_compile_definitions(TAPER_SANITIZED)
  add_link_options(${TAPER_SANITIZER_FLAGS})
endif()
