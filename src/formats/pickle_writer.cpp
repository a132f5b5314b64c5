#include "formats/pickle_writer.h"

#include <algorithm>
#include <bit>

#include "core/containers.h"
#include "core/tensor_impl.h"
#include "formats/pickle.h"

namespace taper::formats {
namespace {

using program::Type;

// TorchScript keeps lists of these in forms of their own.
constexpr std::pair<std::string_view, std::string_view> kListBuilders[]{
    {"List[int]", "torch.jit._pickle.build_intlist"},
    {"List[float]", "torch.jit._pickle.build_doublelist"},
    {"List[bool]", "torch.jit._pickle.build_boollist"},
    {"List[Tensor]", "torch.jit._pickle.build_tensorlist"}};

// The part of a declared type that describes this container, or else what its content suggests.
Type container_type(const IValue& value, const Type& declared) {
  if (declared.name == "Optional" && declared.arguments.size() == 1)
    return container_type(value, declared.arguments[0]);
  if (declared.name == "Union") {
    for (const Type& choice : declared.arguments) {
      if (choice.includes(value)) return container_type(value, choice);
    }
  }
  const char* kind = value.isList() ? "List" : value.isTuple() ? "Tuple" : "Dict";
  return declared.name == kind && !declared.arguments.empty() ? declared : Type::of(value);
}

// A file gives each storage one dtype, so one that is seen as two is written twice.
struct SavedStorage {
  size_t count() const { return storage->bytes() / elementSize(dtype); }

  StoragePtr storage;
  ScalarType dtype;
};

// It uses protocol 2, and only the opcodes that libtorch reads.
class Pickler {
 public:
  explicit Pickler(const DescribeObject& describe) : describe_(describe) {}

  std::string run(const IValue& value) {
    bytes_ = "\x80\x02";
    put_value(value, {});
    return std::move(bytes_) + '.';
  }

  const std::vector<SavedStorage>& storages() const { return storages_; }

 private:
  template <class T>
  void put_opcode(std::string_view opcode, T operand) {
    bytes_.append(opcode).append(reinterpret_cast<const char*>(&operand), sizeof(operand));
  }

  // Calls `put` the first time that it sees the key, and refers to that value afterwards.
  template <class Key, class Put>
  void put_once(std::map<Key, uint32_t>& memo, const Key& key, const Put& put) {
    if (const auto found = memo.find(key); found != memo.end())
      return put_opcode("j", found->second);
    put();
    put_opcode("r", memo[key] = memo_count_++);
  }

  void put_integer(int64_t number) {
    if (number == static_cast<uint8_t>(number)) return put_opcode("K", uint8_t(number));
    if (number == static_cast<int32_t>(number)) return put_opcode("J", int32_t(number));
    put_opcode("\x8a\x08", number);
  }

  void put_real(double number) {
    put_opcode("G", __builtin_bswap64(std::bit_cast<uint64_t>(number)));
  }

  void put_bool(bool truth) { bytes_ += truth ? '\x88' : '\x89'; }

  void put_string(const std::string& text) {
    TAPER_CHECK(text.size() <= UINT32_MAX, "expected a string of less than 4 GiB");
    put_once(strings_, text, [&] {
      put_opcode("X", static_cast<uint32_t>(text.size()));
      bytes_ += text;
    });
  }

  void put_global(std::string_view name) {
    put_once(globals_, std::string(name), [&] {
      const size_t dot = name.rfind('.');
      bytes_ += str("c", name.substr(0, dot), "\n", name.substr(dot + 1), "\n");
    });
  }

  template <class Put>
  void put_call(std::string_view function, const Put& put_arguments) {
    put_global(function);
    bytes_ += '(';
    put_arguments();
    bytes_ += "tR";
  }

  void put_dims(IntArrayRef dims) {
    bytes_ += '(';
    for (const int64_t each : dims) put_integer(each);
    bytes_ += 't';
  }

  void put_storage(const StoragePtr& storage, ScalarType dtype) {
    put_once(storage_memo_, {storage.get(), dtype}, [&] {
      bytes_ += '(';
      put_string("storage");
      put_global(storage_class_of(dtype));
      put_string(str(storages_.size()));
      put_string(storage->device().is_cuda() ? storage->device().str() : "cpu");
      put_integer(
          static_cast<int64_t>(storages_.emplace_back(SavedStorage{storage, dtype}).count()));
      bytes_ += "tQ";
    });
  }

  void put_tensor(const Tensor& tensor) {
    if (tensor.impl().is_number) {
      return put_call("builtins.complex", [&] {
        for (const int64_t part : {0, 1}) put_real(complex_part(tensor, part).item<double>());
      });
    }
    put_call("torch._utils._rebuild_tensor_v2", [&] {
      put_storage(tensor.impl().storage, tensor.scalar_type());
      put_integer(tensor.storage_offset());
      put_dims(tensor.sizes());
      put_dims(tensor.strides());
      put_bool(tensor.requires_grad());
      put_call("collections.OrderedDict", [] {});  // the hooks
    });
  }

  void put_parts(const IValue& value, const Type& type) {
    bytes_ += value.isTuple() ? "(" : value.isList() ? "](" : "}(";
    const ArrayRef<IValue> parts = *ivalue::parts_of(value);
    for (size_t i = 0; i < parts.size(); ++i) put_value(parts[i], type.part(i));
    bytes_ += value.isTuple() ? 't' : value.isList() ? 'e' : 'u';
  }

  void put_container(const IValue& value, const Type& declared) {
    if (!describe_) return put_parts(value, {});
    // The reader keeps XNNPACK's packed weights as the tuple that they are packed from.
    if (value.isTuple() && declared.name.starts_with("__torch__.torch.classes."))
      return put_instance(declared.name, [&] { put_parts(value, {}); });
    const Type type = container_type(value, declared);
    if (value.isTuple()) return put_parts(value, type);
    const std::string tag = type.annotation();
    for (const auto& [list, builder] : kListBuilders) {
      if (list == tag) return put_call(builder, [&] { put_parts(value, type); });
    }
    put_call("torch.jit._pickle.restore_type_tag", [&] {
      put_parts(value, type);
      put_string(tag);
    });
  }

  template <class Put>
  void put_instance(std::string_view class_name, const Put& put_state) {
    put_global(class_name);
    bytes_ += ")\x81";
    put_state();
    bytes_ += 'b';
  }

  void put_object(const IValue& value) {
    const ivalue::Object& object = *value.toObject();
    TAPER_CHECK(describe_, "expected tensors and plain values, got an object of the class ",
                quoted(object.type->name), "; save a module with Module::save");
    const PickledObject pickled = describe_(value);
    if (object.type->kind == ivalue::ObjectType::kEnum) {
      put_global(pickled.class_name);
      put_value(object.elements.back(), {});
      bytes_ += 'R';
      return;
    }
    put_instance(pickled.class_name, [&] {
      if (pickled.state) return put_value(*pickled.state, pickled.state_type);
      bytes_ += "}(";
      for (size_t i = 0; i < object.elements.size(); ++i) {
        put_string(object.type->attributes[i]);
        put_value(object.elements[i],
                  i < pickled.attribute_types.size() ? pickled.attribute_types[i] : Type());
      }
      bytes_ += 'u';
    });
  }

  void put_plain(const IValue& value) {
    TAPER_CHECK(!value.isTensor(), "expected a tensor, got an undefined one");
    if (value.isBool()) return put_bool(value.toBool());
    if (value.isInt()) return put_integer(value.toInt());
    if (value.isDouble()) return put_real(value.toDouble());
    if (value.isString()) return put_string(value.toStringRef());
    if (value.isDevice())
      return put_call("torch.device", [&] { put_string(value.toDevice().str()); });
    TAPER_CHECK(value.isNone(), "a value of the kind ", value.tagKind(), " cannot be saved");
    bytes_ += 'N';
  }

  void put_value(const IValue& value, const Type& declared) {
    const void* identity = ivalue::identity_of(value);
    if (identity == nullptr) return put_plain(value);
    put_once(values_, identity, [&] {
      // Otherwise a state that `__getstate__` made would end, and another value take its address.
      alive_.push_back(value);
      if (value.isTensor()) return put_tensor(value.toTensor());
      TAPER_CHECK(++depth_ < ivalue::kMostNesting / 2, "a value holds itself, or is nested ",
                  depth_, " deep");
      value.isObject() ? put_object(value) : put_container(value, declared);
      --depth_;
    });
  }

  const DescribeObject& describe_;
  std::string bytes_;
  int depth_ = 0;
  uint32_t memo_count_ = 0;
  std::map<std::string, uint32_t> strings_;
  std::map<std::string, uint32_t> globals_;
  std::map<const void*, uint32_t> values_;
  std::map<std::pair<const Storage*, ScalarType>, uint32_t> storage_memo_;
  std::vector<IValue> alive_;
  std::vector<SavedStorage> storages_;
};

}  // namespace

void write_pickle(ZipWriter& archive, const IValue& value, const DescribeObject& describe) {
  Pickler pickler(describe);
  archive.add("data.pkl", pickler.run(value));
  size_t key = 0;
  for (const SavedStorage& saved : pickler.storages())
    archive.add(str("data/", key++), *saved.storage, saved.count() * elementSize(saved.dtype));
  archive.add("byteorder", "little");
}

}  // namespace taper::formats
