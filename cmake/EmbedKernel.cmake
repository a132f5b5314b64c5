# Writes OUTPUT, the C++ source that defines the Kernel NAME, from the files STEM.<backend> of those
# in BACKENDS. Run it with cmake -P.

set(text "#include \"backends/compute/kernels.h\"\n\nnamespace taper::compute::kernels {\n")
foreach(backend VULKAN CUDA HIP)
  set(bytes "")
  if(BACKENDS MATCHES ${backend})
    file(READ ${STEM}.${backend} bytes HEX)
    string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
  endif()
  string(APPEND text "alignas(64) static const char ${NAME}_${backend}[] = \"${bytes}\";\n")
  string(APPEND views ", {${NAME}_${backend}, sizeof(${NAME}_${backend}) - 1}")
endforeach()
file(WRITE ${OUTPUT} "${text}constinit const Kernel ${NAME}{\"${NAME}\"${views}};\n}\n")
