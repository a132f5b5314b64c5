// Tensors from numbers and lists, and back.
#include "taper/ops/literals.h"

#include "core/dispatch.h"
#include "core/primitive.h"
#include "core/tensor_impl.h"
#include "ops/factories.h"
#include "ops/row.h"
#include "ops/scalars.h"
#include "ops/values.h"

namespace taper {
namespace {

Tensor tensor_of(ArrayRef<Scalar> values, IntArrayRef sizes, TensorOptions options) {
  if (Observer::current() != nullptr) {
    // A plan takes the literal as a constant, and the caller may write to the copy.
    const auto unobserved = [&] {
      const ObserverScope scope(nullptr);
      return tensor_of(values, sizes, options);
    };
    return unobserved().clone();
  }
  const ScalarType dtype = options.dtype();
  const Tensor result = empty(sizes, options.device(kCPU));
  with_dtype(dtype, [&]<class T>() {
    T* next = write_operand(result).as<T>();
    for (const Scalar& value : values) {
      check_storable(value, dtype);
      *next++ = value.to<T>();
    }
  });
  return result.to(options.device_opt().value_or(default_device()));
}

TensorOptions literal_options(ScalarType natural, TensorOptions options) {
  return TensorOptions(natural == kFloat ? get_default_dtype() : natural)
      .device(default_device())
      .merge_in(plain(options));
}

}  // namespace

TensorLiteral::TensorLiteral(std::initializer_list<TensorLiteral> items)
    : dtype_(items.size() == 0 ? kFloat : kBool) {
  if (items.size() > 0) sizes_ = items.begin()->sizes_;
  for (const TensorLiteral& item : items) {
    TAPER_CHECK(item.sizes_ == sizes_, "tensor: expected items of one shape, got ", sizes_, " and ",
                item.sizes_);
    values_.insert(values_.end(), item.values_.begin(), item.values_.end());
    dtype_ = promoteTypes(dtype_, item.dtype_);
  }
  sizes_.insert(sizes_.begin(), std::ssize(items));
}

Tensor TensorLiteral::to_tensor(TensorOptions options) const {
  return finished(tensor_of(values_, sizes_, literal_options(dtype_, options)), options);
}

Tensor detail::tensor_of_run(const void* elements, size_t count, ScalarType stored,
                             ScalarType natural, TensorOptions options) {
  // A plan takes the elements as a constant, so it needs a copy that is its own.
  const auto unobserved = [&] {
    const ObserverScope scope(nullptr);
    return from_blob(const_cast<void*>(elements), static_cast<int64_t>(count), stored)
        .to(literal_options(natural, options), /*non_blocking=*/false, /*copy=*/true);
  };
  return finished(Observer::current() != nullptr ? unobserved().clone() : unobserved(), options);
}

std::vector<int64_t> read_integers(const Tensor& tensor) {
  const Tensor dense = readable(tensor.to(kLong).contiguous());
  const auto* first = dense.const_data_ptr<int64_t>();
  return {first, first + dense.numel()};
}

namespace {

struct Flattened {
  std::vector<Scalar> values;
  Dims sizes;
  ScalarType dtype = kBool;

  explicit Flattened(const IValue& data) {
    // A list can hold itself.
    constexpr size_t kDeepest = 64;
    for (const IValue* first = &data; first->isList(); first = first->toListRef().data()) {
      TAPER_CHECK(sizes.size() < kDeepest, "expected lists nested at most ", kDeepest, " deep");
      sizes.push_back(std::ssize(first->toListRef()));
      if (sizes.back() == 0) break;
    }
    append(data, sizes);
    if (values.empty() || dtype == kDouble) dtype = kFloat;
  }

  void append(const IValue& data, IntArrayRef shape) {
    if (shape.empty()) {
      dtype = promoteTypes(dtype, values.emplace_back(data.toScalar()).type());
      return;
    }
    TAPER_CHECK(std::ssize(data.toListRef()) == shape[0], "expected a list of ", shape[0],
                " items, got ", data.toListRef().size());
    for (const IValue& item : data.toListRef()) append(item, shape.slice(1));
  }
};

Tensor as_tensor(const IValue& data, std::optional<ScalarType> dtype,
                 std::optional<Device> device) {
  if (data.isTensor()) return data.toTensor().to(TensorOptions().dtype(dtype).device(device));
  const Flattened flat(data);
  return tensor_of(flat.values, flat.sizes,
                   TensorOptions(dtype.value_or(flat.dtype)).device(device));
}

Tensor new_from(const IValue& data, std::optional<ScalarType> dtype, std::optional<Device> device,
                bool /*requires_grad*/) {
  TAPER_CHECK(!data.isTensor(), "expected a number or a list, got ", data.toTensor());
  return as_tensor(data, dtype, device);
}

constexpr std::array kRows{
    op<new_from>("aten::tensor", "data, *, dtype=None, device=None, requires_grad=False"),
    op<as_tensor>("aten::as_tensor", "data, *, dtype=None, device=None"),
};

}  // namespace

OpList literals_ops() { return selected<kRows>(); }

}  // namespace taper
