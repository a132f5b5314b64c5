#include "guarded.h"

#include <cmath>
#include <cstring>
#include <numeric>

#include "backends/compute/gpu.h"
#include "core/dispatch.h"

namespace taper::test {
namespace {

constexpr int64_t kGuardBytes = 512;

Dims strides_for(const Tensor& source, const Placement& placement) {
  std::vector<int64_t> order(source.dim());  // innermost first
  std::iota(order.rbegin(), order.rend(), 0);
  if (source.dim() > 1) {
    if (placement.innermost == Placement::kFirst) std::ranges::reverse(order);
    if (placement.innermost == Placement::kSecondLast) std::swap(order[0], order[1]);
    if (placement.innermost == Placement::kSecond) {
      std::rotate(order.begin(), order.end() - 2, order.end() - 1);
    }
  }
  Dims strides(order.size());
  int64_t stride = placement.step;
  for (const int64_t dim : order) {
    if (source.stride(dim) == 0 && source.size(dim) > 1) continue;
    strides[dim] = stride;
    stride = stride * source.size(dim) + placement.gap;
  }
  return strides;
}

// Of each element in row-major order, in bytes from the first.
std::vector<int64_t> offsets_of(const Tensor& tensor) {
  std::vector<int64_t> offsets{0};
  for (int64_t dim = tensor.dim() - 1; dim >= 0; --dim) {
    const size_t inner = offsets.size();
    const int64_t stride = tensor.stride(dim) * tensor.element_size();
    offsets.resize(inner * tensor.size(dim));
    for (size_t i = inner; i < offsets.size(); ++i) offsets[i] = offsets[i - inner] + stride;
  }
  return offsets;
}

StoragePtr storage_in(const Surroundings& surroundings, size_t bytes) {
  const Device device = surroundings.device;
  if (surroundings.has_guards || device.is_cpu()) return new_storage(bytes, device);
  compute::Driver* driver = &compute::Gpu::of(device).driver();
  auto* address = static_cast<std::byte*>(driver->allocate(bytes));
  TAPER_CHECK(address != nullptr, "out of memory");
  return std::make_shared<Storage>(
      bytes, Memory(address, [driver](std::byte* block) { driver->release(block); }), device);
}

// A bool is read as its byte, since poison is neither true nor false.
Scalar element_of(const Tensor& tensor, int64_t index) {
  return with_dtype(tensor.dtype() == kBool ? kByte : tensor.dtype(), [&]<class T>() {
    return Scalar(static_cast<const T*>(tensor.const_data_ptr())[index]);
  });
}

bool is_near(double actual, double expected, double slack, ScalarType dtype) {
  if (std::isnan(expected)) return std::isnan(actual);
  // This allows for what overflows the dtype.
  if (actual ==
      with_dtype(dtype, [&]<class T>() { return Scalar(Scalar(expected).to<T>()); }).toDouble()) {
    return true;
  }
  const double of_halves = dtype == kHalf ? 1e-3 : 1.6e-2;
  const double relative = elementSize(dtype) == 2 ? of_halves : 1.3e-6;
  const double subnormal = dtype == kHalf ? 0x1p-24 : 0;
  return std::isfinite(expected) &&
         std::abs(actual - expected) <= slack + subnormal + relative * std::abs(expected);
}

}  // namespace

Guarded::Guarded(const Tensor& source, const Placement& placement, const Surroundings& surroundings,
                 bool takes_values) {
  const int64_t size = source.element_size();
  const int64_t guard = surroundings.has_guards ? kGuardBytes : 0;
  const Geometry geometry{source.sizes(), strides_for(source, placement),
                          guard / size + placement.offset};
  const int64_t end = (geometry.offset + extent(geometry.sizes, geometry.strides)) * size;
  // Vulkan binds whole words.
  original_.assign(round_up(std::max<int64_t>(end + guard, 1), 4), surroundings.poison);
  tensor_ = tensor_on(storage_in(surroundings, original_.size()), source.dtype(), geometry);
  if (takes_values) {
    const auto* values = static_cast<const std::byte*>(source.const_data_ptr());
    const std::vector<int64_t> from = offsets_of(source);
    const std::vector<int64_t> to = offsets_of(tensor_);
    for (size_t i = 0; i < to.size(); ++i) {
      std::memcpy(&original_[geometry.offset * size + to[i]], values + from[i], size);
    }
  }
  copy_bytes({kCPU, original_.data()}, {surroundings.device, tensor_.impl().storage->write()},
             original_.size());
}

std::vector<std::byte> Guarded::download() const {
  std::vector<std::byte> bytes(original_.size());
  copy_bytes({tensor_.device(), tensor_.impl().storage->write()}, {kCPU, bytes.data()},
             bytes.size());
  return bytes;
}

bool Guarded::is_unchanged() const {
  return std::memcmp(download().data(), original_.data(), original_.size()) == 0;
}

Tensor Guarded::result() const {
  std::vector<std::byte> bytes = download();
  const int64_t size = tensor_.element_size();
  const int64_t first = tensor_.storage_offset() * size;
  Tensor result = new_tensor(tensor_.sizes(), tensor_.dtype());
  auto* next = write_operand(result).as<std::byte>();
  for (const int64_t offset : offsets_of(tensor_)) {
    std::memcpy(next, &bytes[first + offset], size);
    std::memcpy(&bytes[first + offset], &original_[first + offset], size);
    next += size;
  }
  const auto changed = std::ranges::mismatch(bytes, original_).in1;
  TAPER_CHECK(changed == bytes.end(), "a guard was written, ", changed - bytes.begin() - first,
              " bytes from the start of ", tensor_, " with strides ", tensor_.strides());
  return result;
}

bool have_same_bits(const Tensor& a, const Tensor& b) {
  return a.nbytes() == b.nbytes() &&
         (a.numel() == 0 || std::memcmp(a.const_data_ptr(), b.const_data_ptr(), a.nbytes()) == 0);
}

std::string first_mismatch(const Tensor& actual, const Tensor& expected, const Tensor& slack) {
  const int64_t count = actual.numel();
  if (count != expected.numel()) return str("got ", actual, ", not ", expected);
  if (actual.dtype() == expected.dtype() && have_same_bits(actual, expected)) return "";
  for (int64_t i = 0; i < count; ++i) {
    const Scalar got = element_of(actual, i);
    const Scalar wanted = element_of(expected, i);
    const double allowed = slack.defined() ? slack.const_data_ptr<double>()[i] : 0;
    bool matches = got.toDouble() == wanted.toDouble();
    if (!got.isFloatingPoint()) {
      matches = matches && got.toLong() == wanted.toLong();
    } else if (slack.defined() || std::isnan(wanted.toDouble())) {
      matches = is_near(got.toDouble(), wanted.toDouble(), allowed, actual.dtype());
    }
    if (!matches) {
      return str("element ", i, " of ", actual, " is ", got, ", not ", wanted, " within ", allowed);
    }
  }
  return "";
}

}  // namespace taper::test
