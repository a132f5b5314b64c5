#include "frontend/files.h"

#include <istream>

#include "formats/model_writer.h"
#include "formats/output_file.h"
#include "frontend/loaded_model.h"

namespace taper {

ModelInfo inspect(const std::string& path) {
  return formats::about_file("cannot load", path, [&] {
    jit::ExtraFilesMap none;
    return formats::read_model(formats::InputFile(path), formats::Depth::kDescription, none).info;
  });
}

namespace jit {
namespace {

void check_is_lite(const Module& module, bool use_flatbuffer) {
  TAPER_CHECK(module.info().format == "lite" && !use_flatbuffer &&
                  module.model().kept.has_bytecode_for(module._ivalue()),
              "taper makes no bytecode and no flatbuffer, so only a whole model from a lite file "
              "can be saved as one; call save, and convert that file in PyTorch");
}

std::string read_rest(std::streambuf& buffer) {
  constexpr size_t kBlockBytes = size_t{1} << 20;
  std::string bytes;
  for (size_t count = kBlockBytes; count == kBlockBytes;) {
    bytes.resize(bytes.size() + kBlockBytes);
    count = buffer.sgetn(bytes.data() + bytes.size() - kBlockBytes, kBlockBytes);
    bytes.resize(bytes.size() - kBlockBytes + count);
  }
  return bytes;
}

}  // namespace

Module read_module(const formats::InputFile& file, formats::Depth depth,
                   std::optional<Device> device, ExtraFilesMap& extra_files) {
  const Device target = resolve(device.value_or(kCPU));
  const DefaultDeviceScope scope(kCPU);
  const NoGradGuard no_grad;
  const auto model = share(formats::read_model(file, depth, extra_files), kCPU);
  if (!target.is_cpu()) model->move_to(target);
  return {model, model->root};
}

std::string read_stream(std::istream& in) {
  TAPER_CHECK(!in.fail(), "it is not open for reading");
  std::string bytes = read_rest(*in.rdbuf());
  // libtorch always starts at the beginning, so programs load from a stream that they have read.
  const bool rewinds =
      !bytes.starts_with("PK\3\4") && in.rdbuf()->pubseekpos(0, std::ios_base::in) == 0;
  if (rewinds) bytes = read_rest(*in.rdbuf());
  return bytes;
}

Module load(const std::string& path, std::optional<Device> device, ExtraFilesMap& extra_files,
            bool /*load_debug_files*/) {
  return formats::about_file("cannot load", path, [&] {
    return read_module(formats::InputFile(path), formats::Depth::kEverything, device, extra_files);
  });
}

Module load(const std::string& path, std::optional<Device> device, bool /*load_debug_files*/) {
  ExtraFilesMap none;
  return load(path, device, none);
}

Module load(std::istream& in, std::optional<Device> device, ExtraFilesMap& extra_files,
            bool /*load_debug_files*/) {
  return formats::about_file("cannot load", "the stream", [&] {
    const std::string bytes = read_stream(in);
    return read_module({bytes.data(), bytes.size()}, formats::Depth::kEverything, device,
                       extra_files);
  });
}

Module load(std::istream& in, std::optional<Device> device, bool /*load_debug_files*/) {
  ExtraFilesMap none;
  return load(in, device, none);
}

Module load_from_memory(const void* data, size_t bytes, std::optional<Device> device) {
  return formats::about_file("cannot load", "the bytes", [&] {
    ExtraFilesMap none;
    return read_module({static_cast<const char*>(data), bytes}, formats::Depth::kEverything, device,
                       none);
  });
}

void write_module(const Module& module, const ExtraFilesMap& extra_files,
                  const formats::Sink& sink) {
  const LoadedModel& model = module.model();
  const auto lock = model.executor->workspace().hold_weights();
  const DefaultDeviceScope scope(model.device);
  const NoGradGuard no_grad;
  formats::write_model(model, module._ivalue(), extra_files, sink);
}

void Module::save(const std::string& path, const ExtraFilesMap& extra_files) const {
  formats::about_file("cannot save", path, [&] {
    formats::OutputFile file(path);
    write_module(*this, extra_files,
                 [&](const void* data, size_t bytes) { file.write(data, bytes); });
    file.close();
  });
}

void Module::save(std::ostream& out, const ExtraFilesMap& extra_files) const {
  formats::about_file("cannot save", "to the stream", [&] {
    const auto check = [&] { TAPER_CHECK(out.good(), "it is not open for writing, or is full"); };
    write_module(*this, extra_files, [&](const void* data, size_t bytes) {
      out.write(static_cast<const char*>(data), static_cast<std::streamsize>(bytes));
      check();
    });
    out.flush();
    check();
  });
}

void Module::_save_for_mobile(const std::string& path, const ExtraFilesMap& extra_files,
                              bool /*save_debug_info*/, bool use_flatbuffer) const {
  check_is_lite(*this, use_flatbuffer);
  save(path, extra_files);
}

void Module::_save_for_mobile(std::ostream& out, const ExtraFilesMap& extra_files,
                              bool /*save_debug_info*/, bool use_flatbuffer) const {
  check_is_lite(*this, use_flatbuffer);
  save(out, extra_files);
}

}  // namespace jit
}  // namespace taper
