# Programs written for libtorch, each beside what it printed there. scripts/against-libtorch renews
# that.

find_program(python3_program python3 NO_CACHE)
file(GLOB programs CONFIGURE_DEPENDS *.cpp)
foreach(source IN LISTS programs)
  cmake_path(GET source STEM name)
  add_executable(libtorch_${name} ${source})
  target_link_libraries(libtorch_${name} PRIVATE taper)
  target_compile_options(libtorch_${name} PRIVATE -O0)
  set_target_properties(libtorch_${name} PROPERTIES CXX_STANDARD 17)
  add_test(NAME libtorch_${name}
           COMMAND ${python3_program} ${CMAKE_CURRENT_SOURCE_DIR}/compare.py
                   ${CMAKE_CURRENT_SOURCE_DIR}/${name}.txt $<TARGET_FILE:libtorch_${name}>)
endforeach()
