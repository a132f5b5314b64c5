# Links examples/cpp with an op table that holds only the demo model's ops. The objects built here
# take the place of their namesakes in the static library.

file(GLOB op_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/ops/*.cpp)
add_executable(few_ops EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/examples/cpp/classify.cpp ${op_sources})
target_include_directories(few_ops PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(few_ops PRIVATE taper_static)
target_compile_options(few_ops PRIVATE -O0)
target_precompile_headers(few_ops PRIVATE ${PROJECT_SOURCE_DIR}/src/core/precompiled.h)
taper_select_ops(${CMAKE_CURRENT_BINARY_DIR}
                 aten::batch_norm aten::conv2d aten::flatten aten::linear aten::max_pool2d aten::relu)
target_include_directories(few_ops PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(few_ops PRIVATE TAPER_HAS_OP_LIST)

add_test(NAME link_build COMMAND ${CMAKE_COMMAND} --build ${PROJECT_BINARY_DIR} --target few_ops)
set_tests_properties(link_build PROPERTIES FIXTURES_SETUP few_ops)

add_test(NAME link_runs COMMAND few_ops ${PROJECT_SOURCE_DIR}/examples/demo/fashion.pt2)
set_tests_properties(link_runs PROPERTIES PASS_REGULAR_EXPRESSION "^class 1\n$")

add_test(NAME link_drops_kernels
         COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} -DFULL=$<TARGET_FILE:taper_cli>
                 -DFEW=$<TARGET_FILE:few_ops> -DHAS_GPUS=$<BOOL:${TAPER_BACKENDS}> -P ${CMAKE_CURRENT_SOURCE_DIR}/check_symbols.cmake)
set_tests_properties(link_runs link_drops_kernels PROPERTIES FIXTURES_REQUIRED few_ops)

# Fully static programs, which take their BLAS and LAPACK at link time or do without.
add_library(solve OBJECT solve.cpp)
target_link_libraries(solve PRIVATE taper_static)
function(taper_static_test name expected)
  add_executable(static_${name} $<TARGET_OBJECTS:solve>)
  target_link_libraries(static_${name} PRIVATE $<TARGET_FILE:taper_static> z ${ARGN})
  add_dependencies(static_${name} taper_static)
  # The linker warns of dlopen, which only volk names.
  target_link_options(static_${name} PRIVATE -static $<$<NOT:$<BOOL:${TAPER_VULKAN}>>:LINKER:--fatal-warnings>)
  add_test(NAME static_${name} COMMAND static_${name})
  set_tests_properties(static_${name} PROPERTIES PASS_REGULAR_EXPRESSION "${expected}")
endfunction()

set(tables -Wl,-u,taper_linked_blas -Wl,-u,taper_linked_lapack)
taper_static_test(alone "this fully static program links no LAPACK; link it with")
taper_static_test(openblas "^right on OpenBLAS and OpenBLAS\n$" ${tables} openblas gfortran quadmath)
taper_static_test(mixed "^right on builtin and reference\n$" -Wl,-u,taper_linked_lapack
                  /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/lapack/liblapack.a openblas gfortran quadmath)
taper_static_test(reference "^right on unknown and reference\n$" ${tables}
                  /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/lapack/liblapack.a
                  /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/blas/libblas.a gfortran quadmath)
add_test(NAME static_refuses_to_open COMMAND static_alone)
set_tests_properties(static_refuses_to_open PROPERTIES ENVIRONMENT TAPER_LAPACK=OpenBLAS
                     PASS_REGULAR_EXPRESSION "a fully static program opens no library")
