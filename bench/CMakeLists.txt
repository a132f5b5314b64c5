# Built on request: cmake --build BUILD --target NAME

add_executable(peak EXCLUDE_FROM_ALL peak.cpp)
target_link_libraries(peak PRIVATE taper_dependencies)
target_compile_options(peak PRIVATE -march=native)

add_executable(first_calls EXCLUDE_FROM_ALL first_calls.cpp)
target_link_libraries(first_calls PRIVATE taper_static)

if(TAPER_BACKENDS)
  add_executable(time_schedules EXCLUDE_FROM_ALL gpu_schedules.cpp)
  target_include_directories(time_schedules PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(time_schedules PRIVATE taper_static)
endif()
