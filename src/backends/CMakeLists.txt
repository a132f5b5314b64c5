# The GPU back ends that are asked for, and their kernels, as the object library taper_gpus.

file(GLOB sources CONFIGURE_DEPENDS compute/*.cpp ../plan/replay.cpp)
file(GLOB shared_kernel_files CONFIGURE_DEPENDS compute/kernels/*.inc compute/kernels/*.h)
file(GLOB VULKAN_dialect CONFIGURE_DEPENDS vulkan/*.inc)
set(CUDA_dialect gpu/arguments.h gpu/dialect.inc gpu/entry.cu gpu/vectors.h gpu/vendor.h)
set(HIP_dialect ${CUDA_dialect})

function(taper_kernel name source)
  set(stem ${CMAKE_CURRENT_BINARY_DIR}/${name})
  foreach(backend IN LISTS TAPER_BACKENDS)
    taper_kernel_command(command ${backend} ${name} ${source} ${stem}.${backend} ${ARGN})
    add_custom_command(
      OUTPUT ${stem}.${backend} COMMAND ${command} VERBATIM COMMENT "Compiling ${name} for ${backend}"
      DEPENDS compute/kernels/${source}.comp ${shared_kernel_files} ${${backend}_dialect})
    list(APPEND compiled ${stem}.${backend})
  endforeach()
  set(script ${PROJECT_SOURCE_DIR}/cmake/EmbedKernel.cmake)
  add_custom_command(
    OUTPUT ${stem}.cpp DEPENDS ${compiled} ${script} VERBATIM COMMENT "Embedding ${name}"
    COMMAND ${CMAKE_COMMAND} -DNAME=${name} -DSTEM=${stem} "-DBACKENDS=${TAPER_BACKENDS}"
            -DOUTPUT=${stem}.cpp -P ${script})
  set_property(DIRECTORY APPEND PROPERTY embedded_kernels ${stem}.cpp)
endfunction()

include(compute/kernels/kernels.cmake)
get_property(embedded_kernels DIRECTORY PROPERTY embedded_kernels)
taper_object_library(taper_kernels ${embedded_kernels})

if(TAPER_CUDA OR TAPER_HIP)
  file(GLOB gpu_sources CONFIGURE_DEPENDS gpu/*.cpp)
endif()
if(TAPER_VULKAN)
  file(GLOB vulkan_sources CONFIGURE_DEPENDS vulkan/*.cpp)
endif()
taper_object_library(taper_gpus ${sources} ${gpu_sources} ${vulkan_sources})
target_precompile_headers(taper_gpus REUSE_FROM taper_portable)

if(TAPER_VULKAN)
  file(READ ${VOLK_INCLUDE_DIR}/volk.h header)
  string(REGEX MATCHALL "extern PFN_vk[A-Za-z0-9]+| volk[A-Z][A-Za-z]+" names "${header}")
  list(TRANSFORM names REPLACE "^(extern PFN_| )(.+)$" "#define \\2 taper_\\2\n")
  list(JOIN names "" names)
  file(CONFIGURE OUTPUT include/volk_names.h CONTENT "${names}")
  target_include_directories(taper_gpus SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/include
                             ${VOLK_INCLUDE_DIR} ${VULKAN_INCLUDE_DIR})
endif()

set(objects ${objects} PARENT_SCOPE)
