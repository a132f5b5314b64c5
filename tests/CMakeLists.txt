# One GoogleTest program for each folder. They link the static library, to reach its internals.

foreach(folder core kernels ops formats plan autograd frontend)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  # A build from an op list has only the kernels and the bindings to test.
  if(NOT sources OR (selected_ops AND NOT folder STREQUAL kernels))
    continue()
  endif()
  add_executable(${folder}_test ${sources})
  target_include_directories(${folder}_test PRIVATE ${PROJECT_SOURCE_DIR}/src .)
  target_link_libraries(${folder}_test PRIVATE taper_static taper_dependencies GTest::gmock_main)
  target_compile_options(${folder}_test PRIVATE -O1)
  target_precompile_headers(${folder}_test PRIVATE support.h)
  if(folder STREQUAL kernels)
    foreach(isa IN LISTS TAPER_ISAS)
      add_test(NAME kernels_${isa} COMMAND kernels_test)
      set_tests_properties(kernels_${isa} PROPERTIES ENVIRONMENT TAPER_ISA=${isa}
                           SKIP_REGULAR_EXPRESSION "TAPER_ISA: this processor runs")
    endforeach()
  else()
    add_test(NAME ${folder} COMMAND ${folder}_test)
  endif()
endforeach()

add_subdirectory(bindings)
if(selected_ops)
  return()
endif()

set(system_libraries /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE})
target_compile_definitions(core_test PRIVATE TAPER_SYSTEM_LIBRARIES="${system_libraries}")
set(blas_names OpenBLAS OpenBLAS64 BLIS reference)
set(blas_choices OpenBLAS libopenblas64.so.0 BLIS ${system_libraries}/blas/libblas.so.3)
foreach(name choice IN ZIP_LISTS blas_names blas_choices)
  add_test(NAME products_${name} COMMAND kernels_test --gtest_filter=*Product.*)
  set_tests_properties(products_${name} PROPERTIES ENVIRONMENT TAPER_BLAS=${choice})
endforeach()

target_compile_definitions(formats_test PRIVATE TAPER_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_compile_definitions(frontend_test PRIVATE TAPER_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

add_subdirectory(devices)
add_subdirectory(libtorch)
if(builds_shim)
  add_subdirectory(shim)
endif()
if(TAPER_CUDA OR TAPER_HIP)
  add_subdirectory(vendors)
endif()

# For tests/python/test_op_table.py.
add_executable(print_ops tools/print_ops.cpp)
target_include_directories(print_ops PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(print_ops PRIVATE taper_static)

# For tests/python/test_saving.py and test_fine_tuning.py.
add_executable(use_files tools/use_files.cpp)
target_link_libraries(use_files PRIVATE taper)
target_compile_options(use_files PRIVATE -O0)

# A sanitizer lists every global in a table of its own, which keeps all kernels.
if(NOT TAPER_SANITIZE)
  add_subdirectory(link)
endif()
