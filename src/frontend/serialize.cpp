// The archives of `save` and `load`. Each is a TorchScript module with no code, as in libtorch.
#include "taper/serialize.h"

#include <algorithm>

#include "core/containers.h"
#include "core/listing.h"
#include "frontend/files.h"
#include "frontend/reading.h"

namespace taper {
namespace serialize {
namespace {

constexpr const char* kClassName = "__torch__.Module";

jit::Module read_checkpoint(const formats::InputFile& file, std::optional<Device> device) {
  jit::ExtraFilesMap none;
  jit::Module module = jit::read_module(file, formats::Depth::kValues, device, none);
  TAPER_CHECK(module.info().format != "pt2",
              "expected a checkpoint or TorchScript, got an exported program; open it with "
              "jit::load, and copy from its named_parameters()");
  return module;
}

}  // namespace

OutputArchive::OutputArchive() : module_(kClassName) {}

void OutputArchive::write(const std::string& key, const IValue& value) {
  module_.register_attribute(key, {}, value);
}

void OutputArchive::write(const std::string& key, const Tensor& tensor, bool is_buffer) {
  module_.register_parameter(key, tensor, is_buffer);
}

void OutputArchive::write(const std::string& key, OutputArchive& nested) {
  module_.register_module(key, nested.module_);
}

void OutputArchive::save_to(const std::string& path) { module_.save(path); }
void OutputArchive::save_to(std::ostream& out) { module_.save(out); }

void OutputArchive::save_to(const std::function<size_t(const void*, size_t)>& write) {
  jit::write_module(module_, {}, [&](const void* data, size_t bytes) {
    const size_t taken = write(data, bytes);
    TAPER_CHECK(taken == bytes, "cannot save: the function took ", taken, " of ", bytes, " bytes");
  });
}

InputArchive::InputArchive()
    : module_(kClassName), reading_(std::make_shared<Reading>("an empty archive", false)) {}

void InputArchive::open(const std::string& source, bool has_device,
                        const std::function<jit::Module()>& read) {
  module_ = formats::about_file("cannot load", source, read);
  prefix_.clear();
  reading_ = std::make_shared<Reading>(source, has_device);
}

void InputArchive::load_from(const std::string& path, std::optional<Device> device) {
  open(path, device.has_value(), [&] { return read_checkpoint(formats::InputFile(path), device); });
}

void InputArchive::load_from(std::istream& in, std::optional<Device> device) {
  open("the stream", device.has_value(), [&] {
    const std::string bytes = jit::read_stream(in);
    return read_checkpoint({bytes.data(), bytes.size()}, device);
  });
}

void InputArchive::load_from(const char* data, size_t size, std::optional<Device> device) {
  open("the archive", device.has_value(), [&] { return read_checkpoint({data, size}, device); });
}

void InputArchive::load_from(const std::function<size_t(uint64_t, void*, size_t)>& read,
                             const std::function<size_t()>& size, std::optional<Device> device) {
  std::string bytes(size(), '\0');
  for (size_t done = 0; done < bytes.size();) {
    const size_t count = read(done, bytes.data() + done, bytes.size() - done);
    TAPER_CHECK(count > 0, "cannot load the archive: it ends after ", done, " of ", bytes.size(),
                " bytes");
    done += count;
  }
  load_from(bytes.data(), bytes.size(), device);
}

std::vector<std::string> InputArchive::keys() {
  return module_._ivalue().toObject()->type->attributes;
}

bool InputArchive::try_read(const std::string& key, IValue& value) {
  std::optional<IValue> saved = reading_->take(*this, key);
  if (saved) value = std::move(*saved);
  return saved.has_value();
}

bool InputArchive::try_read(const std::string& key, Tensor& tensor, bool /*is_buffer*/) {
  IValue saved;
  if (!try_read(key, saved) || !saved.isTensor()) return false;
  if (tensor.defined()) {
    reading_->assign(tensor, saved.toTensor());
  } else {
    tensor = saved.toTensor();
  }
  return true;
}

bool InputArchive::try_read(const std::string& key, InputArchive& nested) {
  IValue saved;
  if (!try_read(key, saved) || !saved.isModule()) return false;
  nested.module_ = saved.toModule();
  nested.prefix_ = str(prefix_, key, ".");
  nested.reading_ = reading_;
  return true;
}

void InputArchive::fail_absent(const char* kind, const std::string& key) {
  constexpr size_t kMostShown = 10;
  const std::vector<std::string> names = keys();
  std::string list;
  for (size_t i = 0; i < std::min(names.size(), kMostShown + 1); ++i)
    append_listed(list, i < kMostShown ? formats::quoted(prefix_ + names[i]) : "...");
  fail(reading_->context(), "expected ", kind, " named ", formats::quoted(prefix_ + key), ", got ",
       module_.hasattr(key) ? module_.attr(key).tagKind()
       : names.empty()      ? "no entries"
                            : "the entries " + list);
}

void InputArchive::read(const std::string& key, IValue& value) {
  if (!try_read(key, value)) fail_absent("a value", key);
}

void InputArchive::read(const std::string& key, Tensor& tensor, bool is_buffer) {
  if (!try_read(key, tensor, is_buffer)) fail_absent("a tensor", key);
}

void InputArchive::read(const std::string& key, InputArchive& nested) {
  if (!try_read(key, nested)) fail_absent("an archive", key);
}

OutputArchive& operator<<(OutputArchive& archive, const Tensor& tensor) {
  archive.write("0", tensor);
  return archive;
}

InputArchive& operator>>(InputArchive& archive, Tensor& tensor) {
  archive.read("0", tensor);
  return archive;
}

OutputArchive& operator<<(OutputArchive& archive, const std::vector<Tensor>& tensors) {
  for (size_t i = 0; i < tensors.size(); ++i) archive.write(str(i), tensors[i]);
  return archive;
}

InputArchive& operator>>(InputArchive& archive, std::vector<Tensor>& tensors) {
  for (size_t i = 0;; ++i) {
    Tensor tensor;
    if (!archive.try_read(str(i), tensor)) return archive;
    tensors.push_back(std::move(tensor));
  }
}

std::optional<IValue> Reading::take(const InputArchive& archive, const std::string& key) {
  if (!archive.module_.hasattr(key)) return std::nullopt;
  read_.insert(archive.prefix_ + key);
  return archive.module_.attr(key);
}

void Reading::on_failure(std::function<void()> undo) {
  if (attempt_) attempt_->undoings.push_back(std::move(undo));
}

void Reading::assign(const Tensor& tensor, const Tensor& saved) {
  const NoGradGuard no_grad;
  if (attempt_) on_failure([tensor, former = tensor.data()] { tensor.set_data(former); });
  tensor.set_data(has_device_ ? saved : saved.to(tensor.device()));
}

std::string Reading::context() const { return str("cannot load ", printable(source_), ": "); }

void Reading::expect_no_other_tensors(const InputArchive& archive) {
  std::vector<jit::NameModule>& expected = attempt_->expected;
  if (expected.empty() || !archive.prefix_.starts_with(expected.back().name))
    expected.push_back({archive.prefix_, archive.module_});
}

void Reading::read_like(const InputArchive& archive, const std::string& key, const Tensor& tensor) {
  const std::string name = printable(archive.prefix_ + key);
  const std::optional<IValue> value = take(archive, key);
  if (!value || !value->isTensor()) return append_listed(attempt_->missing, name);
  const Tensor& saved = value->toTensor();
  // An empty tensor holds the place of one whose shape only the file knows.
  if (saved.scalar_type() == tensor.scalar_type() &&
      (saved.sizes() == tensor.sizes() || tensor.numel() == 0))
    return assign(tensor, saved);
  append_listed(attempt_->misshapen, str(name, " (expected ", tensor, ", got ", saved, ")"));
}

InputArchive Reading::nested_or_empty(InputArchive& archive, const std::string& key) {
  InputArchive nested;
  if (archive.try_read(key, nested)) return nested;
  nested.prefix_ = str(archive.prefix_, key, ".");
  nested.reading_ = archive.reading_;
  return nested;
}

void Reading::check_matches(Extras extras) const {
  std::string extra;
  for (const auto& [prefix, module] : attempt_->expected) {
    for (const auto& tensors : {module.named_parameters(), module.named_buffers()}) {
      for (const jit::NameTensor& tensor : tensors) {
        if (!read_.contains(prefix + tensor.name))
          append_listed(extra, printable(prefix + tensor.name));
      }
    }
  }
  const bool fits = attempt_->missing.empty() && attempt_->misshapen.empty();
  if (fits && (extra.empty() || extras == Extras::kAllowed)) return;
  const auto line = [](const char* kind, const std::string& names) {
    return names.empty() ? "" : str("\n  ", kind, ": ", names);
  };
  fail(context(), "it does not match the module, which stays as it was",
       fits ? "; to take only a part, pass an InputArchive to the module's load" : "",
       line("missing", attempt_->missing), line("extra", extra),
       line("misshapen", attempt_->misshapen));
}

void Reading::all_or_nothing(Extras extras, const std::function<void()>& read) {
  if (attempt_) return read();
  attempt_.emplace(Attempt());
  try {
    read();
    check_matches(extras);
  } catch (...) {
    Attempt failed = *std::exchange(attempt_, std::nullopt);
    std::ranges::reverse(failed.undoings);  // What was read twice gets its oldest value.
    for (const auto& undo : failed.undoings) undo();
    throw;
  }
  attempt_.reset();
}

}  // namespace serialize

void detail::read_whole(serialize::InputArchive& archive, const std::function<void()>& read) {
  using serialize::Reading;
  Reading::of(archive)->all_or_nothing(Reading::Extras::kRefused, read);
}

}  // namespace taper
