# Puts the JNI entry points into libtaper.so, and builds taper.jar where there is a JDK.

add_library(taper_jni OBJECT jni/entry_points.cpp jni/message.cpp)
target_include_directories(taper_jni PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_include_directories(taper_jni SYSTEM PRIVATE ${jni_folders})
target_compile_options(taper_jni PRIVATE $<$<CONFIG:Release>:-Os>)
target_sources(taper PRIVATE $<TARGET_OBJECTS:taper_jni>)

if(jdk)
  file(GLOB sources CONFIGURE_DEPENDS src/org/pytorch/*.java)
  add_custom_command(OUTPUT ${taper_jar_file} DEPENDS ${sources} VERBATIM
                     COMMAND ${CMAKE_COMMAND} -E rm -rf classes
                     COMMAND ${javac_command} -d classes ${sources}
                     COMMAND ${jdk}/bin/jar cf ${taper_jar_file} -C classes .)
  add_custom_target(taper_jar ALL DEPENDS ${taper_jar_file})
endif()
