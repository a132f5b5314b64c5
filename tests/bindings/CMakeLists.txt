# The C API from a C program, and the Java binding on this machine's JVM.

enable_language(C)
add_executable(c_api_test c_api_test.c)
# A sanitizer's runtime must be that of the compiler which built the library.
set_target_properties(c_api_test PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF LINKER_LANGUAGE CXX)
target_compile_options(c_api_test PRIVATE -O0 -pedantic-errors)
target_compile_definitions(c_api_test PRIVATE EXPECTED_VERSION="${PROJECT_VERSION}")
target_link_libraries(c_api_test PRIVATE $<IF:$<BOOL:${links_statically}>,taper_static,taper> Threads::Threads)
add_test(NAME c_api COMMAND c_api_test WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/tests)

# The tests compile it for arm64. This is for clang-tidy.
add_executable(run_floats EXCLUDE_FROM_ALL ../tools/run_floats.c)
target_link_libraries(run_floats PRIVATE taper)

# The JVM cannot load a library that has sanitizers, or that is for another processor.
if(TARGET taper_jar AND NOT TAPER_SANITIZE AND NOT CMAKE_CROSSCOMPILING)
  set(source ${CMAKE_CURRENT_SOURCE_DIR}/JavaTest.java)
  add_custom_command(OUTPUT JavaTest.class DEPENDS ${source} taper_jar ${taper_jar_file} VERBATIM
                     COMMAND ${javac_command} -cp ${taper_jar_file} -d . ${source})
  add_custom_target(java_test ALL DEPENDS JavaTest.class)
  add_test(NAME java WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/tests
           COMMAND ${jdk}/bin/java -Xcheck:jni -Djava.library.path=$<TARGET_FILE_DIR:taper>
                   -cp ${taper_jar_file}:${CMAKE_CURRENT_BINARY_DIR} JavaTest)
  # -Xcheck:jni reports most mistakes and goes on.
  set_tests_properties(java PROPERTIES FAIL_REGULAR_EXPRESSION "WARNING in native method;WARNING: JNI")
endif()
