# Finds the compiler of each GPU back end that is asked for, and proves that it can build a kernel.
# All problems come in one error. Defines TAPER_BACKENDS, and for each of them, in upper case,
# TAPER_<BACKEND>_COMMAND, which compiles a kernel when given its macros and its files.

option(TAPER_VULKAN "Build the Vulkan back end, which needs glslc and volk" OFF)
option(TAPER_CUDA "Build the CUDA back end, which needs nvcc" OFF)
option(TAPER_HIP "Build the HIP back end, which needs hipcc" OFF)
set(TAPER_HIP_ARCHITECTURES "gfx1030;gfx90a" CACHE STRING "The AMD GPUs to compile for")

set(TAPER_KERNEL_FOLDER ${PROJECT_SOURCE_DIR}/src/backends/compute/kernels)
set(TAPER_BACKENDS "")
set(problems "")
set(gpu_folder ${PROJECT_SOURCE_DIR}/src/backends/gpu)
set(gpu_flags -std=c++17 -O3 -I${PROJECT_SOURCE_DIR}/src -I${TAPER_KERNEL_FOLDER} -I${gpu_folder})

# Sets `variable` to the whole command for one kernel.
function(taper_kernel_command variable backend name source output)
  list(TRANSFORM ARGN PREPEND -D OUTPUT_VARIABLE macros)
  set(input ${TAPER_KERNEL_FOLDER}/${source}.comp)
  if(NOT backend STREQUAL VULKAN)
    list(APPEND macros -DTAPER_KERNEL=${name} -DTAPER_SOURCE=${source}.comp)
    set(input ${PROJECT_SOURCE_DIR}/src/backends/gpu/entry.cu)
  endif()
  set(${variable} ${TAPER_${backend}_COMMAND} ${macros} ${input} -o ${output} PARENT_SCOPE)
endfunction()

# The indentation keeps CMake from wrapping the lines. It is no macro, which would evaluate any
# backslash or ${ that a compiler printed.
function(add_problem backend cause fix)
  set(problems "${problems}\n TAPER_${backend}: ${cause}\n   Fix: ${fix}\n" PARENT_SCOPE)
endfunction()

function(prove_backend backend compiler fix)
  taper_kernel_command(command ${backend} kCheck check ${PROJECT_BINARY_DIR}/CMakeFiles/probe.${backend})
  execute_process(COMMAND ${command} RESULT_VARIABLE failed OUTPUT_VARIABLE output ERROR_VARIABLE output)
  if(NOT failed)
    set(TAPER_BACKENDS ${TAPER_BACKENDS} ${backend} PARENT_SCOPE)
    return()
  endif()
  # The first line about an error, else the first line, else the status or why it did not start.
  string(REGEX MATCH "[^\n]*(error|fatal)[^\n]*" cause "${output}")
  if(cause STREQUAL "")
    string(REGEX REPLACE "^([0-9]+)$" "It ended with the status \\1." status "${failed}")
    string(REGEX MATCH "[^\n]+" cause "${output}\n${status}")
  endif()
  add_problem(${backend} "${compiler} cannot compile a kernel.\n   ${cause}" "${fix}")
  set(problems "${problems}" PARENT_SCOPE)
endfunction()

# `variable` holds what find_path gave, or what the user did.
function(check_vulkan_header variable header package)
  set(place "neither among the system's headers nor under VULKAN_SDK")
  if(${variable})
    set(place "not in ${${variable}}")
  endif()
  if(NOT EXISTS "${${variable}}/${header}")
    add_problem(VULKAN "${header} is ${place}."
                "install it (on Debian: sudo apt install ${package}), or set ${variable}.")
    set(problems "${problems}" PARENT_SCOPE)
  endif()
endfunction()

if(TAPER_VULKAN)
  find_program(TAPER_GLSLC glslc HINTS ENV VULKAN_SDK PATH_SUFFIXES bin)
  find_path(VOLK_INCLUDE_DIR volk.h HINTS ENV VULKAN_SDK PATH_SUFFIXES include include/volk)
  find_path(VULKAN_INCLUDE_DIR vulkan/vulkan.h HINTS ENV VULKAN_SDK PATH_SUFFIXES include)
  set(TAPER_VULKAN_COMMAND
      ${TAPER_GLSLC} -std=450 -fshader-stage=compute --target-env=vulkan1.1 -O -Werror
      -I${TAPER_KERNEL_FOLDER} -I${PROJECT_SOURCE_DIR}/src/backends/vulkan)
  check_vulkan_header(VOLK_INCLUDE_DIR volk.h libvulkan-volk-dev)
  check_vulkan_header(VULKAN_INCLUDE_DIR vulkan/vulkan.h libvulkan-dev)
  if(TAPER_GLSLC)
    prove_backend(VULKAN ${TAPER_GLSLC}
                  "install a newer glslc (on Debian: sudo apt install glslc), or set TAPER_GLSLC.")
  else()
    add_problem(VULKAN "glslc is neither on PATH nor under VULKAN_SDK."
                "install it (on Debian: sudo apt install glslc), or set TAPER_GLSLC.")
  endif()
endif()

# With no enable_language, taper links nothing of the toolkit. The architectures mean what they do
# in CMake: 90 is machine code and PTX, 90-real the first alone, and 90-virtual the second.
if(TAPER_CUDA)
  if(NOT CMAKE_CUDA_ARCHITECTURES)
    set(CMAKE_CUDA_ARCHITECTURES "75;80-real;90" CACHE STRING "The NVIDIA GPUs to compile for" FORCE)
  endif()
  if(DEFINED ENV{CUDACXX} AND NOT CMAKE_CUDA_COMPILER)
    set(CMAKE_CUDA_COMPILER $ENV{CUDACXX} CACHE FILEPATH "nvcc" FORCE)
  endif()
  find_program(CMAKE_CUDA_COMPILER nvcc HINTS ENV CUDA_HOME PATHS /usr/local/cuda PATH_SUFFIXES bin)
  set(TAPER_CUDA_COMMAND ${CMAKE_CUDA_COMPILER} -fatbin ${gpu_flags})
  if(CMAKE_CUDA_HOST_COMPILER)
    list(APPEND TAPER_CUDA_COMMAND -ccbin ${CMAKE_CUDA_HOST_COMPILER})
  endif()
  foreach(architecture IN LISTS CMAKE_CUDA_ARCHITECTURES)
    if(NOT architecture MATCHES "^([0-9]+[a-z]?)(-real|-virtual)?$")
      list(APPEND TAPER_CUDA_COMMAND -arch=${architecture})
      continue()
    endif()
    if(NOT CMAKE_MATCH_2 STREQUAL -virtual)
      list(APPEND TAPER_CUDA_COMMAND -gencode=arch=compute_${CMAKE_MATCH_1},code=sm_${CMAKE_MATCH_1})
    endif()
    if(NOT CMAKE_MATCH_2 STREQUAL -real)
      list(APPEND TAPER_CUDA_COMMAND -gencode=arch=compute_${CMAKE_MATCH_1},code=compute_${CMAKE_MATCH_1})
    endif()
  endforeach()
  if(CMAKE_CUDA_COMPILER)
    prove_backend(CUDA ${CMAKE_CUDA_COMPILER}
                  "set CMAKE_CUDA_COMPILER to an nvcc, and CMAKE_CUDA_ARCHITECTURES and CMAKE_CUDA_HOST_COMPILER to what it supports.")
  else()
    add_problem(CUDA "nvcc is not on PATH, under CUDA_HOME or in /usr/local/cuda."
                "install NVIDIA's CUDA toolkit, or set CUDA_HOME or CMAKE_CUDA_COMPILER.")
  endif()
endif()

if(TAPER_HIP)
  find_program(TAPER_HIPCC hipcc HINTS ENV ROCM_PATH PATHS /opt/rocm PATH_SUFFIXES bin)
  list(TRANSFORM TAPER_HIP_ARCHITECTURES PREPEND --offload-arch= OUTPUT_VARIABLE targets)
  # hipcc would otherwise hand the work to an nvcc that it finds.
  set(TAPER_HIP_COMMAND ${CMAKE_COMMAND} -E env HIP_PLATFORM=amd ${TAPER_HIPCC} --genco ${gpu_flags} ${targets})
  if(NOT TAPER_HIP_ARCHITECTURES)
    add_problem(HIP "TAPER_HIP_ARCHITECTURES is empty." "set it to your GPU, such as gfx1030.")
  elseif(TAPER_HIPCC)
    prove_backend(HIP ${TAPER_HIPCC}
                  "set TAPER_HIP_ARCHITECTURES to GPUs that it supports, or complete ROCm (on Debian: sudo apt install libamdhip64-dev rocm-device-libs).")
  else()
    add_problem(HIP "hipcc is not on PATH, under ROCM_PATH or in /opt/rocm."
                "install it (on Debian: sudo apt install hipcc libamdhip64-dev rocm-device-libs), or set ROCM_PATH.")
  endif()
endif()

# PyTorch's spellings would otherwise be ignored, and give a build without the back end.
if(PROJECT_IS_TOP_LEVEL)
  set(their_options USE_CUDA USE_ROCM USE_VULKAN)
  set(our_backends CUDA HIP VULKAN)
  foreach(theirs ours IN ZIP_LISTS their_options our_backends)
    if(DEFINED CACHE{${theirs}})
      add_problem(${ours} "${theirs} is PyTorch's option." "use -DTAPER_${ours}=${${theirs}} in its place.")
      unset(${theirs} CACHE)
    endif()
  endforeach()
endif()

if(problems)
  message(FATAL_ERROR "taper cannot be built as asked.\n${problems}")
endif()
list(JOIN TAPER_BACKENDS " " names)
message(STATUS "taper's back ends: CPU ${names}")
