# Checks that the program FEW lacks the kernels of the ops that it left out, which FULL has.

execute_process(COMMAND ${NM} -C ${FULL} OUTPUT_VARIABLE full COMMAND_ERROR_IS_FATAL ANY)
execute_process(COMMAND ${NM} -C ${FEW} OUTPUT_VARIABLE few COMMAND_ERROR_IS_FATAL ANY)

foreach(kernel convolve_dense pool)
  if(NOT few MATCHES "taper::cpu::${kernel}[(]")
    message(SEND_ERROR "the kernel ${kernel} is missing, though its op was selected")
  endif()
endforeach()

foreach(kernel attend normalize_scores look_up_rows normalize_rows
               resample scan scatter softmax sort tiles::gelu tiles::tanh)
  set(symbol "taper::cpu::([a-z0-9]+::)?${kernel}[(]")
  if(NOT full MATCHES "${symbol}")
    message(SEND_ERROR "there is no kernel named ${kernel}")
  elseif(few MATCHES "${symbol}")
    message(SEND_ERROR "the kernel ${kernel} was linked, though its op was left out")
  endif()
endforeach()

if(HAS_GPUS)
  if(NOT few MATCHES "kernels::kPool\n")
    message(SEND_ERROR "the GPU kernel kPool is missing, though its op was selected")
  endif()
  foreach(kernel kAttention16 kNorm kResample kScanReals kSoftmax)
    if(NOT full MATCHES "kernels::${kernel}\n" OR few MATCHES "kernels::${kernel}\n")
      message(SEND_ERROR "the GPU kernel ${kernel} is not linked with its op alone")
    endif()
  endforeach()
endif()
