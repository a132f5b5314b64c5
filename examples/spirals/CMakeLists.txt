# Two programs written for libtorch. PREFIX may hold taper, or libtorch itself.
#   cmake -S . -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build
#   build/train spirals.pt && build/predict spirals.pt 0.5 -0.2

cmake_minimum_required(VERSION 3.18)
project(spirals LANGUAGES CXX)

find_package(Torch REQUIRED)

foreach(program train predict)
  add_executable(${program} ${program}.cpp)
  target_link_libraries(${program} PRIVATE ${TORCH_LIBRARIES})
endforeach()
