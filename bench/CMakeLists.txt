# Built on request: cmake --build BUILD --target time_schedules

add_executable(time_schedules EXCLUDE_FROM_ALL gpu_schedules.cpp)
target_include_directories(time_schedules PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(time_schedules PRIVATE taper_static)
