// Reads the message with a call's arguments, and writes the one with its result.
#include "message.h"

#include <algorithm>
#include <cstring>

#include "java.h"
#include "taper/containers.h"

namespace taper::java {
namespace {

// As in Message.java.
enum class Tag : int8_t { kNone, kTensor, kBool, kLong, kDouble, kString, kTuple, kList, kDict };
constexpr int kMostDepth = 100;

// In the order of the constants of DType.java and MemoryFormat.java.
constexpr ScalarType kDtypes[] = {kUInt8, kInt8, kInt32, kFloat32, kInt64, kFloat64};
constexpr MemoryFormat kFormats[] = {MemoryFormat::Contiguous, MemoryFormat::ChannelsLast,
                                     MemoryFormat::ChannelsLast3d};

template <class T, size_t Count>
int8_t place_in(const T (&table)[Count], T entry) {
  return static_cast<int8_t>(std::find(table, table + Count, entry) - table);
}

void copy_elements(const Tensor& tensor, MemoryFormat format, void* buffer) {
  if (tensor.numel() == 0) return;
  const Tensor dense = tensor.to(kCPU).contiguous(format);
  std::memcpy(buffer, dense.const_data_ptr(), dense.nbytes());
}

// As in PyTorch, an app gets a channels-last result in that order.
MemoryFormat format_of(const Tensor& tensor) {
  const bool is_channels_last =
      tensor.dim() == 4 && tensor.is_contiguous(MemoryFormat::ChannelsLast);
  return is_channels_last ? MemoryFormat::ChannelsLast : MemoryFormat::Contiguous;
}

class ResultWriter {
 public:
  explicit ResultWriter(const IValue& result) { write_value(result, 0); }

  jobjectArray new_message(JNIEnv* env) const {
    const Local<jclass> object_class(env, env->FindClass("java/lang/Object"));
    const Local<jclass> buffer_class(env, env->FindClass("java/nio/ByteBuffer"));
    jmethodID allocate =
        env->GetStaticMethodID(buffer_class.get(), "allocateDirect", "(I)Ljava/nio/ByteBuffer;");
    check_pending(env);
    jobjectArray message =
        env->NewObjectArray(checked_length(tensors_.size() + 1), object_class.get(), nullptr);
    check_pending(env);

    jsize next = 0;
    const Local<jbyteArray> description(env, new_byte_array(env, description_));
    set_element(env, message, next++, description.get());
    for (const Tensor& tensor : tensors_) {
      const jsize bytes = checked_length(tensor.nbytes());
      const Local<jobject> buffer(env,
                                  env->CallStaticObjectMethod(buffer_class.get(), allocate, bytes));
      copy_elements(tensor, format_of(tensor), env->GetDirectBufferAddress(buffer.get()));
      set_element(env, message, next++, buffer.get());
    }
    return message;
  }

 private:
  template <class... T>
  void write(T... fields) {
    (description_.append(reinterpret_cast<const char*>(&fields), sizeof(fields)), ...);
  }

  void write_value(const IValue& value, int depth) {
    if (depth > kMostDepth) {
      throw IllegalArgument("expected a result nested at most 100 deep, got a deeper one");
    }
    if (value.isNone() || (value.isTensor() && !value.toTensor().defined())) {
      write(Tag::kNone);
    } else if (value.isTensor()) {
      write_tensor(value.toTensor());
    } else if (value.isBool()) {
      write(Tag::kBool, value.toBool());
    } else if (value.isInt()) {
      write(Tag::kLong, value.toInt());
    } else if (value.isDouble()) {
      write(Tag::kDouble, value.toDouble());
    } else if (value.isString()) {
      write(Tag::kString, checked_length(value.toStringRef().size()));
      description_ += value.toStringRef();
    } else if (value.isTuple()) {
      write_values(Tag::kTuple, value.toTupleRef().elements(), depth);
    } else if (value.isList()) {
      write_values(Tag::kList, value.toListRef(), depth);
    } else if (value.isGenericDict()) {
      write_values(Tag::kDict, detail::dict_elements(value), depth);
    } else {
      throw IllegalArgument("expected a result that an IValue can hold, got " + value.tagKind());
    }
  }

  void write_values(Tag tag, ArrayRef<IValue> values, int depth) {
    write(tag, checked_length(values.size()));
    for (const IValue& value : values) write_value(value, depth + 1);
  }

  void write_tensor(const Tensor& tensor) {
    const int8_t dtype = place_in(kDtypes, tensor.scalar_type());
    if (dtype == std::ssize(kDtypes)) {
      throw IllegalArgument(
          std::string("expected a result in uint8, int8, int32, int64, float32 or float64, got ") +
          dtype_name(tensor.scalar_type()) + "; convert it in the model");
    }
    write(Tag::kTensor, dtype, place_in(kFormats, format_of(tensor)), true,
          static_cast<int32_t>(tensor.dim()));
    for (const int64_t size : tensor.sizes()) write(size);
    tensors_.push_back(tensor);
  }

  std::string description_;
  std::vector<Tensor> tensors_;
};

}  // namespace

Arguments::Arguments(JNIEnv* env, jobjectArray message, Device device)
    : env_(env), message_(message), device_(device) {
  const Local<jbyteArray> description(env, env->GetObjectArrayElement(message, 0));
  description_ = bytes_of(env, description.get());
  values_ = read_value().toTupleRef().elements().vec();
}

void Arguments::write_back() const {
  for (const auto& [tensor, version, format, buffer] : writables_) {
    if (tensor._version() != version) copy_elements(tensor, format, buffer);
  }
}

std::string_view Arguments::take(size_t bytes) {
  return std::string_view(description_).substr(std::exchange(position_, position_ + bytes), bytes);
}

template <class T>
T Arguments::read() {
  T field{};
  take(sizeof(T)).copy(reinterpret_cast<char*>(&field), sizeof(T));
  return field;
}

IValue Arguments::read_value() {
  const auto tag = read<Tag>();
  switch (tag) {
    case Tag::kNone: return {};
    case Tag::kTensor: return read_tensor();
    case Tag::kBool: return read<bool>();
    case Tag::kLong: return read<int64_t>();
    case Tag::kDouble: return read<double>();
    case Tag::kString: return take(read<int32_t>());
    case Tag::kTuple: return ivalue::Tuple::create(read_values());
    case Tag::kList: return read_values();
    case Tag::kDict: return read_dict();
  }
  throw std::runtime_error("expected Java classes from this library's version, got the tag " +
                           std::to_string(static_cast<int>(tag)));
}

std::vector<IValue> Arguments::read_values() {
  std::vector<IValue> values(read<int32_t>());
  for (IValue& value : values) value = read_value();
  return values;
}

IValue Arguments::read_dict() {
  const std::vector<IValue> elements = read_values();
  IValue dict = detail::new_dict();
  for (size_t i = 0; i + 1 < elements.size(); i += 2) {
    detail::set_in_dict(dict, elements[i], elements[i + 1]);
  }
  return dict;
}

// Tensor.java has checked that the buffer is direct, and as large as the shape needs.
Tensor Arguments::read_tensor() {
  const ScalarType dtype = kDtypes[read<uint8_t>()];
  const MemoryFormat format = kFormats[read<uint8_t>()];
  const bool is_writable = read<bool>();
  std::vector<int64_t> shape(read<int32_t>());
  for (int64_t& size : shape) size = read<int64_t>();
  const Local<jobject> buffer(env_, env_->GetObjectArrayElement(message_, next_buffer_++));
  void* address = env_->GetDirectBufferAddress(buffer.get());

  Tensor tensor = empty(shape, TensorOptions(dtype).device(kCPU), format);
  if (tensor.numel() > 0) std::memcpy(tensor.data_ptr(), address, tensor.nbytes());
  tensor = tensor.to(device_);
  // A view of its own keeps the buffer's shape, whatever the model does to its argument's.
  if (is_writable) writables_.push_back({tensor.detach(), tensor._version(), format, address});
  return tensor;
}

jobjectArray new_message(JNIEnv* env, const IValue& result) {
  return ResultWriter(result).new_message(env);
}

}  // namespace taper::java
