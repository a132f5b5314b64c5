# What lets an install stand in for libtorch: its narrower headers, its libraries' names, and
# find_package(Torch).

set(stand_ins ${PROJECT_BINARY_DIR}/torch)

# Writes each header in `folder` as one line that includes `whole`.
function(taper_narrow_headers whole folder)
  foreach(name IN LISTS ARGN)
    file(CONFIGURE OUTPUT ${stand_ins}/include/${folder}/${name}.h CONTENT "#include <${whole}>\n")
  endforeach()
endfunction()

taper_narrow_headers(
  ATen/ATen.h ATen
  AccumulateType Config Context CPUGeneratorImpl Device Formatting Functions Generator Layout
  NativeFunctions OpMathType Parallel Scalar ScalarOps ScalarType Tensor TensorAccessor
  TensorIndexing TensorOperators TensorOptions TensorUtils Utils Version)
taper_narrow_headers(
  ATen/ATen.h ATen/core
  ATen_fwd Dict Formatting Generator List Reduction Scalar ScalarType Tensor TensorAccessor
  TensorBase TensorBody grad_mode ivalue ivalue_inl jit_type stack)
taper_narrow_headers(
  ATen/ATen.h ATen/ops
  abs add allclose arange argmax argmin bmm cat clamp concat conv1d conv2d cos cumsum div dropout
  einsum embedding empty empty_like equal exp eye flatten from_blob full full_like gather
  index_select layer_norm linear linspace log log_softmax matmul max max_pool2d mean min mm
  mse_loss mul multinomial nonzero norm normal one_hot ones ones_like pad pow rand rand_like
  randint randn randn_like randperm relu reshape scalar_tensor sigmoid sin softmax sort split sqrt
  squeeze stack sub sum tanh tensor topk transpose tril triu unsqueeze where zeros zeros_like)
taper_narrow_headers(
  ATen/ATen.h c10/core
  DefaultDtype Device DeviceType GradMode InferenceMode Layout MemoryFormat Scalar ScalarType
  ScalarTypeToTypeMeta Storage TensorOptions)
taper_narrow_headers(
  ATen/ATen.h c10/util
  ArrayRef BFloat16 Half Optional OptionalArrayRef SmallVector StringUtil accumulate complex
  intrusive_ptr irange string_view typeid)
taper_narrow_headers(ATen/ATen.h c10/macros Export)
taper_narrow_headers(ATen/ATen.h c10/cuda CUDACachingAllocator)
taper_narrow_headers(torch/script.h ATen/core/op_registration op_registration)
taper_narrow_headers(torch/script.h torch autograd cuda fft jit mps serialize special types utils xpu)
taper_narrow_headers(torch/script.h torch/serialize archive input-archive output-archive tensor)
taper_narrow_headers(torch/script.h torch/csrc Export)
taper_narrow_headers(torch/script.h torch/csrc/autograd
                     anomaly_mode autograd custom_function function grad_mode variable)
taper_narrow_headers(torch/script.h torch/csrc/autograd/generated variable_factories)
taper_narrow_headers(torch/nn.h torch arg enum expanding_array ordered_dict)
taper_narrow_headers(torch/nn.h torch/nn cloneable functional init module modules options pimpl utils)
foreach(folder functional modules options)
  taper_narrow_headers(
    torch/nn.h torch/nn/${folder}
    activation adaptive batchnorm common conv distance dropout embedding fold instancenorm linear loss
    normalization padding pixelshuffle pooling rnn transformer transformercoder transformerlayer
    upsampling vision)
endforeach()
taper_narrow_headers(
  torch/nn.h torch/nn/modules/container
  any any_value functional moduledict modulelist named_any parameterdict parameterlist sequential)
taper_narrow_headers(torch/nn.h torch/nn/utils clip_grad convert_parameters rnn)
taper_narrow_headers(torch/torch.h torch/optim adagrad adam adamw lbfgs optimizer rmsprop serialize sgd)
taper_narrow_headers(torch/optim.h torch/optim/schedulers
                     lr_scheduler reduce_on_plateau_scheduler step_lr)
taper_narrow_headers(
  torch/data.h torch/data
  dataloader dataloader_options datasets example iterator samplers transforms worker_exception)
taper_narrow_headers(torch/data.h torch/data/dataloader base stateful stateless)
taper_narrow_headers(torch/data.h torch/data/datasets base chunk map mnist shared stateful tensor)
taper_narrow_headers(torch/data.h torch/data/samplers
                     base custom_batch_request distributed random sequential serialize stream)
taper_narrow_headers(torch/data.h torch/data/transforms base collate lambda stack tensor)
taper_narrow_headers(torchvision/vision.h torchvision/ops nms ops roi_align roi_pool)
taper_narrow_headers(torch/torch.h torch all)
taper_narrow_headers(torch/torch.h torch/csrc/api/include/torch
                     all autograd cuda data fft nn optim serialize torch types utils version)

foreach(library taper taper_static)
  target_include_directories(${library} INTERFACE $<BUILD_INTERFACE:${stand_ins}/include>)
endforeach()
install(DIRECTORY ${stand_ins}/include/ TYPE INCLUDE)

# Linker scripts, so that -ltorch means taper, shared or static. From an op list, only the archive has
# the C++ API.
set(static_inputs "libtaper.a ${static_flags}")
set(shared_inputs libtaper.so)
if(selected_ops)
  set(shared_inputs "${static_inputs}")
endif()
foreach(name torch torch_cpu torch_cuda c10 c10_cuda)
  set(script "/* GNU ld script: this library is taper. */\nINPUT")
  file(CONFIGURE OUTPUT ${stand_ins}/lib/lib${name}.so CONTENT "${script}(${shared_inputs})\n")
  file(CONFIGURE OUTPUT ${stand_ins}/lib/lib${name}.a CONTENT "${script}(${static_inputs})\n")
endforeach()
install(DIRECTORY ${stand_ins}/lib/ TYPE LIB)

set(torch_folder share/cmake/Torch)
file(STRINGS include/torch/version.h torch_version REGEX "TORCH_VERSION \"")
string(REGEX MATCH "[0-9.]+" torch_version "${torch_version}")
configure_package_config_file(
  cmake/TorchConfig.cmake.in ${stand_ins}/TorchConfig.cmake INSTALL_DESTINATION ${torch_folder}
  PATH_VARS CMAKE_INSTALL_INCLUDEDIR CMAKE_INSTALL_LIBDIR
  NO_SET_AND_CHECK_MACRO NO_CHECK_REQUIRED_COMPONENTS_MACRO)
write_basic_package_version_file(${stand_ins}/TorchConfigVersion.cmake VERSION ${torch_version}
                                 COMPATIBILITY AnyNewerVersion)
install(FILES ${stand_ins}/TorchConfig.cmake ${stand_ins}/TorchConfigVersion.cmake
        DESTINATION ${torch_folder})
