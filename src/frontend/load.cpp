// Loading models from files and streams.
#include <istream>

#include "frontend/loaded_model.h"

namespace taper {
namespace {

jit::Module load_file(const formats::InputFile& file, std::optional<Device> device,
                      jit::ExtraFilesMap& extra_files) {
  const Device target = resolve(device.value_or(kCPU));
  const DefaultDeviceScope scope(kCPU);
  const auto model =
      jit::share(formats::read_model(file, formats::Depth::kEverything, extra_files), kCPU);
  if (!target.is_cpu()) model->move_to(target);
  return {model, model->root};
}

}  // namespace

ModelInfo inspect(const std::string& path) {
  return formats::about_file("cannot load", path, [&] {
    jit::ExtraFilesMap none;
    return formats::read_model(formats::InputFile(path), formats::Depth::kDescription, none).info;
  });
}

namespace jit {

Module load(const std::string& path, std::optional<Device> device, ExtraFilesMap& extra_files) {
  return formats::about_file("cannot load", path, [&] {
    return load_file(formats::InputFile(path), device, extra_files);
  });
}

Module load(const std::string& path, std::optional<Device> device) {
  ExtraFilesMap none;
  return load(path, device, none);
}

Module load(std::istream& in, std::optional<Device> device, ExtraFilesMap& extra_files) {
  return formats::about_file("cannot load", "the stream", [&] {
    TAPER_CHECK(in.good(), "it is not open for reading");
    constexpr size_t kBlockBytes = size_t{1} << 20;
    std::string bytes;
    for (size_t count = kBlockBytes; count == kBlockBytes;) {
      bytes.resize(bytes.size() + kBlockBytes);
      count = in.rdbuf()->sgetn(bytes.data() + bytes.size() - kBlockBytes, kBlockBytes);
      bytes.resize(bytes.size() - kBlockBytes + count);
    }
    return load_file(formats::InputFile(bytes.data(), bytes.size()), device, extra_files);
  });
}

Module load(std::istream& in, std::optional<Device> device) {
  ExtraFilesMap none;
  return load(in, device, none);
}

}  // namespace jit
}  // namespace taper
