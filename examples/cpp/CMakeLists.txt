# A program that uses an installed taper:
#   cmake -S . -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build

cmake_minimum_required(VERSION 3.16)
project(classify LANGUAGES CXX)

if(NOT TARGET taper::taper)
  find_package(taper REQUIRED)
endif()

add_executable(classify classify.cpp)
target_link_libraries(classify PRIVATE taper::taper)

add_executable(classify_static classify.cpp)
target_link_libraries(classify_static PRIVATE taper::taper_static)
