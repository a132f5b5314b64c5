# Finds a JDK, for TAPER_JAVA. Defines jdk (its folder), jdk_version, jni_folders, javac_command and
# taper_jar_file. FindJNI would ask for a JVM's libraries, and keep its results in the cache.

# The NDK has jni.h, and the app compiles the Java sources.
if(ANDROID)
  return()
endif()

set(fix "install a JDK 9 or newer (on Debian: sudo apt install default-jdk-headless), or set JAVA_HOME.")
set(home "${JAVA_HOME}")
if(NOT home)
  set(home "$ENV{JAVA_HOME}")
endif()
if(NOT home)
  find_program(javac javac NO_CACHE)
  if(NOT javac)
    taper_problem(TAPER_JAVA "javac is not on PATH, and JAVA_HOME is not set." "${fix}")
    return()
  endif()
  file(REAL_PATH ${javac} javac)
  cmake_path(GET javac PARENT_PATH home)
  cmake_path(GET home PARENT_PATH home)
endif()

file(GLOB platform_header "${home}/include/*/jni_md.h")
if(NOT EXISTS "${home}/include/jni.h" OR NOT platform_header)
  taper_problem(TAPER_JAVA "expected a JDK in ${home}, but it lacks include/jni.h or its jni_md.h." "${fix}")
  return()
endif()

execute_process(COMMAND ${home}/bin/javac --release 8 -version
                RESULT_VARIABLE failure OUTPUT_VARIABLE output ERROR_VARIABLE output)
if(failure)
  taper_cause(cause "${output}${failure}")
  taper_problem(TAPER_JAVA "${home}/bin/javac cannot compile for Java 8.\n${cause}" "${fix}")
  return()
endif()

set(jdk ${home})
string(REGEX MATCH "javac ([^\n]+)" match "${output}")
set(jdk_version ${CMAKE_MATCH_1})
list(GET platform_header 0 platform_header)
cmake_path(GET platform_header PARENT_PATH platform_folder)
set(jni_folders ${jdk}/include ${platform_folder})
set(taper_jar_file ${PROJECT_BINARY_DIR}/taper.jar)
# Newer compilers warn that Java 8 is old. The quick JIT alone suits so short a run.
set(javac_command ${jdk}/bin/javac -J-XX:TieredStopAtLevel=1 --release 8 -Xlint:all,-options)
if(CMAKE_COMPILE_WARNING_AS_ERROR)
  list(APPEND javac_command -Werror)
endif()
