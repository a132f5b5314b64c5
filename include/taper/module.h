// Loading, running and saving models.
#pragma once

#include <cstdint>
#include <functional>
#include <iosfwd>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "taper/containers.h"
#include "taper/library.h"
#include "taper/profile.h"

namespace taper {

// One of a method's inputs or results. An exported model lists them flattened, with their shapes.
// TorchScript gives only the types of its arguments and of its one result.
struct ValueInfo {
  static constexpr int64_t kDynamic = -1;

  std::string name;
  std::string type = "Tensor";  // as TorchScript writes it, such as "int" or "List[Tensor]"
  bool has_shape = false;       // whether the next three are known
  ScalarType dtype = kFloat;
  std::vector<int64_t> sizes;
  std::vector<int64_t> example_sizes;  // those of the export, with none dynamic in an input
  // Set for a value that is no tensor and was fixed at export, such as a number or None.
  std::optional<IValue> constant;
  std::optional<IValue> default_value;
};

struct MethodInfo {
  std::vector<ValueInfo> inputs;
  std::vector<ValueInfo> results;
};

// Its inputs and results are those of `forward`.
struct ModelInfo : MethodInfo {
  std::string format;    // "pt2", "torchscript" or "lite"
  std::string producer;  // such as "PyTorch 2.13.0"
  std::vector<std::string> methods;
  std::map<std::string, int64_t> op_counts;  // by name, such as "aten::add.Tensor"
  std::vector<std::string> unsupported_ops;
  std::vector<std::string> left_out_ops;  // those of them that only this build's op list lacks
  int64_t weight_bytes = 0;               // tied weights count once
};

// Describes a model without reading its weights, even one that `load` refuses for its ops.
TAPER_API ModelInfo inspect(const std::string& path);

// A dotted name, such as "__torch__.torch.nn.modules.linear.Linear".
class QualifiedName {
 public:
  QualifiedName(std::string dotted) : dotted_(std::move(dotted)) {}
  QualifiedName(const char* dotted) : dotted_(dotted) {}

  const std::string& qualifiedName() const { return dotted_; }
  std::string name() const { return dotted_.substr(dotted_.rfind('.') + 1); }

 private:
  std::string dotted_;
};

namespace jit {

struct LoadedModel;
using Stack = std::vector<IValue>;

// The files that lie beside a model, by name. `load` fills in those that the model has.
using ExtraFilesMap = std::unordered_map<std::string, std::string>;

// In libtorch it owns the code. Here each model owns its own.
struct CompilationUnit {};

class ClassType {
 public:
  explicit ClassType(QualifiedName name) : name_(std::move(name)) {}
  const std::optional<QualifiedName>& name() const { return name_; }

 private:
  std::optional<QualifiedName> name_;
};

// A method of one module. It keeps its model alive.
class TAPER_API Method {
 public:
  struct Impl;
  explicit Method(std::shared_ptr<const Impl> impl) : impl_(std::move(impl)) {}

  // Takes the arguments of the Python method, and gives its result.
  IValue operator()(const std::vector<IValue>& inputs, const Kwargs& keywords = {}) const;

  // The result takes the place of the arguments.
  void run(Stack& stack) const { stack = {(*this)(stack)}; }

  // The same call with no nesting: it takes and gives the leaves of all tuples, lists and dicts. A
  // 0-d tensor may stand for a number, and a list in TorchScript takes all the inputs that remain.
  // With `profile`, it times each step.
  std::vector<IValue> call_flat(const std::vector<IValue>& inputs,
                                Profile* profile = nullptr) const;

  // Like `call_flat`, but op by op with no plan: slow, and the reference for what a plan means.
  std::vector<IValue> interpret(const std::vector<IValue>& inputs) const;

  const std::string& name() const;
  MethodInfo info() const;

 private:
  std::shared_ptr<const Impl> impl_;
};

template <class T>
struct Named {
  std::string name;
  T value;
};
using NameModule = Named<Module>;
using NameTensor = Named<Tensor>;
using NameValue = Named<IValue>;

// A loaded model, or one of its submodules. Copies share it. Any number of threads may call it at
// once, as long as nothing changes it.
class TAPER_API Module {
 public:
  Module() = default;
  // One with no methods, which holds what is registered with it.
  explicit Module(const QualifiedName& class_name);
  Module(const QualifiedName& class_name, const std::shared_ptr<CompilationUnit>& /*unit*/,
         bool /*mangles*/ = false)
      : Module(class_name) {}
  Module(std::shared_ptr<LoadedModel> model, IValue object)
      : model_(std::move(model)), object_(std::move(object)) {}

  IValue forward(const std::vector<IValue>& inputs, const Kwargs& keywords = {}) const;
  IValue operator()(const std::vector<IValue>& inputs, const Kwargs& keywords = {}) const {
    return forward(inputs, keywords);
  }

  template <class... Arguments>
  IValue run_method(const std::string& name, Arguments&&... arguments) const {
    return get_method(name)(Stack{IValue(std::forward<Arguments>(arguments))...});
  }
  Method get_method(const std::string& name) const;
  std::optional<Method> find_method(const std::string& name) const;
  std::vector<Method> get_methods() const;

  bool hasattr(const std::string& name) const;
  IValue attr(const std::string& name) const;
  IValue attr(const std::string& name, IValue if_absent) const;
  // The value must have the type that the attribute was declared with.
  void setattr(const std::string& name, IValue value) const;
  // Only a module that came from no file takes a new name.
  void register_parameter(const std::string& name, Tensor tensor, bool is_buffer) const;
  void register_buffer(const std::string& name, Tensor tensor) const;
  void register_attribute(const std::string& name, const ElementType& type, IValue value,
                          bool is_parameter = false, bool is_buffer = false) const;
  void register_module(const std::string& name, const Module& module) const;

  // An exported model keeps the mode and the dtypes that it was exported with.
  void train(bool on = true) const;
  void eval() const { train(false); }
  bool is_training() const;
  // Its inputs must then be on that device too. Whatever device its program names means this one.
  void to(Device device, bool non_blocking = false) const;
  void to(ScalarType dtype, bool non_blocking = false) const;
  void to(Device device, ScalarType dtype, bool non_blocking = false) const;

  Device device() const;

  // The tensors are the model's own, and a write to one is seen by the next call.
  std::vector<Named<Tensor>> named_parameters(bool recurse = true) const;
  std::vector<Named<Tensor>> named_buffers(bool recurse = true) const;
  std::vector<Tensor> parameters(bool recurse = true) const;
  std::vector<Tensor> buffers(bool recurse = true) const;
  std::vector<Named<IValue>> named_attributes(bool recurse = true) const;
  std::vector<IValue> attributes(bool recurse = true) const;
  std::vector<Named<Module>> named_children() const;
  std::vector<Module> children() const;
  // This module comes first, with an empty name.
  std::vector<Named<Module>> named_modules() const;
  std::vector<Module> modules() const;
  void apply(const std::function<void(Module&)>& function) const;

  // In the format that the model came in, with its present weights and attributes. Whatever goes
  // wrong, the path holds the old file or the new one, whole.
  void save(const std::string& path, const ExtraFilesMap& extra_files = {}) const;
  void save(std::ostream& out, const ExtraFilesMap& extra_files = {}) const;
  // The same, for a model that came from a lite file.
  void _save_for_mobile(const std::string& path, const ExtraFilesMap& extra_files = {},
                        bool save_debug_info = false, bool use_flatbuffer = false) const;
  void _save_for_mobile(std::ostream& out, const ExtraFilesMap& extra_files = {},
                        bool save_debug_info = false, bool use_flatbuffer = false) const;

  // A method shows as its signature.
  std::string dump_to_str(bool shows_methods, bool shows_attributes, bool shows_parameters) const;
  void dump(bool shows_methods, bool shows_attributes, bool shows_parameters) const;

  // A model of its own, with copies of all weights and state.
  Module clone() const;
  Module deepcopy(std::optional<Device> device = std::nullopt) const;
  // A module with attributes of its own, which start as the same tensors and submodules.
  Module copy() const;

  bool operator==(const Module& other) const;
  std::shared_ptr<const ClassType> type() const;
  const IValue& _ivalue() const { return object_; }

  const ModelInfo& info() const;

  // For taper's own use.
  LoadedModel& model() const;

 private:
  std::shared_ptr<LoadedModel> model_;
  IValue object_;
};

// Reads a .pt2, TorchScript or lite file. Once it returns, the model no longer depends on the file.
TAPER_API Module load(const std::string& path, std::optional<Device> device = std::nullopt,
                      bool load_debug_files = true);
TAPER_API Module load(const std::string& path, std::optional<Device> device,
                      ExtraFilesMap& extra_files, bool load_debug_files = true);
// From the stream's position if a file starts there, and otherwise from its beginning.
TAPER_API Module load(std::istream& in, std::optional<Device> device = std::nullopt,
                      bool load_debug_files = true);
TAPER_API Module load(std::istream& in, std::optional<Device> device, ExtraFilesMap& extra_files,
                      bool load_debug_files = true);
// From a file's bytes, which the caller may free once it returns.
TAPER_API Module load_from_memory(const void* data, size_t bytes,
                                  std::optional<Device> device = std::nullopt);

// One kind of module serves every format.
namespace mobile {
using jit::Method;
using jit::Module;
}  // namespace mobile

template <class... Arguments>
Module _load_for_mobile(Arguments&&... arguments) {
  return load(std::forward<Arguments>(arguments)...);
}

}  // namespace jit

using jit::load;

}  // namespace taper
