// Sharing memory between tensors and other libraries' arrays, through DLPack.
#include "arrays.h"

#include <algorithm>

#include "taper/taper.h"

namespace taper::python {
namespace {

using Code = nb::dlpack::dtype_code;

Code dlpack_code(ScalarType type) {
  if (type == kBool) return Code::Bool;
  if (type == kByte) return Code::UInt;
  if (type == kBFloat16) return Code::Bfloat;
  if (isComplexType(type)) return Code::Complex;
  return isFloatingType(type) ? Code::Float : Code::Int;
}

nb::dlpack::dtype dlpack_dtype(ScalarType type) {
  return {static_cast<uint8_t>(dlpack_code(type)), static_cast<uint8_t>(8 * elementSize(type)), 1};
}

[[noreturn]] void refuse(nb::handle source, const char* expected) {
  const nb::str message =
      nb::str("expected {}, got {} of {}")
          .format(expected, nb::inst_name(source), nb::getattr(source, "dtype", nb::str("others")));
  throw nb::type_error(message.c_str());
}

IntArrayRef sizes_of(const ForeignArray& from) {
  return {from.array.shape_ptr(), from.array.ndim()};
}

IntArrayRef strides_of(const ForeignArray& from) {
  return {from.array.stride_ptr(), from.array.ndim()};
}

std::byte* data_of(const ForeignArray& from) {
  return static_cast<std::byte*>(const_cast<void*>(from.array.data()));
}

bool can_share(const ForeignArray& from) {
  return from.is_writable && from.array.size() > 0 &&
         std::ranges::none_of(strides_of(from), [](int64_t stride) { return stride < 0; });
}

Tensor copy_of(const ForeignArray& from) {
  if (from.array.size() == 0) return empty(sizes_of(from), from.dtype);
  std::byte* lowest = data_of(from);
  std::vector<int64_t> strides = strides_of(from).vec();
  std::vector<int64_t> reversed;
  for (size_t dim = 0; dim < strides.size(); ++dim) {
    if (strides[dim] >= 0) continue;
    lowest +=
        (sizes_of(from)[dim] - 1) * strides[dim] * static_cast<int64_t>(from.array.itemsize());
    strides[dim] = -strides[dim];
    reversed.push_back(static_cast<int64_t>(dim));
  }
  const Tensor view = from_blob(lowest, sizes_of(from), strides, from.dtype);
  return reversed.empty() ? view.clone() : view.flip(reversed);
}

// The bytes that one or more arrays of a dtype lie in.
struct Region {
  ScalarType dtype;
  std::byte* begin;
  std::byte* end;
  std::vector<size_t> members;
};

Region region_of(const ForeignArray& from, size_t index) {
  int64_t last = 0;
  for (size_t dim = 0; dim < from.array.ndim(); ++dim) {
    last += (sizes_of(from)[dim] - 1) * strides_of(from)[dim];
  }
  return {from.dtype, data_of(from), data_of(from) + (last + 1) * from.array.itemsize(), {index}};
}

std::vector<Region> join_overlapping(std::vector<Region> regions) {
  std::ranges::sort(regions, {}, [](const Region& of) { return std::pair(of.dtype, of.begin); });
  std::vector<Region> joined;
  for (Region& next : regions) {
    Region* last = joined.empty() ? nullptr : &joined.back();
    if (last != nullptr && last->dtype == next.dtype && next.begin < last->end &&
        (next.begin - last->begin) % elementSize(next.dtype) == 0) {
      last->end = std::max(last->end, next.end);
      last->members.push_back(next.members.front());
    } else {
      joined.push_back(std::move(next));
    }
  }
  return joined;
}

void share(const Region& region, const std::vector<ForeignArray>& arrays,
           std::vector<Tensor>& tensors) {
  std::vector<ForeignArray> owners;
  owners.reserve(region.members.size());
  for (const size_t index : region.members) owners.push_back(arrays[index]);
  const auto element = static_cast<int64_t>(elementSize(region.dtype));
  const Tensor whole = from_blob(
      region.begin, {(region.end - region.begin) / element},
      [owners = std::move(owners)](void* /*data*/) mutable { owners.clear(); }, region.dtype);
  for (const size_t index : region.members) {
    const ForeignArray& from = arrays[index];
    tensors[index] = whole.as_strided(sizes_of(from), strides_of(from),
                                      (data_of(from) - region.begin) / element);
  }
}

}  // namespace

ForeignArray::ForeignArray(nb::handle source) {
  nb::ndarray<> writable;
  is_writable = nb::try_cast(source, writable, false);
  if (is_writable) {
    array = nb::ndarray<nb::ro>(writable);
  } else if (!nb::try_cast(source, array, false)) {
    refuse(source, "an array of numbers that supports DLPack");
  }
  const int device = array.device_type();
  if (device != nb::device::cpu::value && device != nb::device::cuda_host::value) {
    refuse(source, "an array in the CPU's memory");
  }
  const auto* found = std::ranges::find(kDtypes, array.dtype(), dlpack_dtype);
  if (found == kDtypes.end()) refuse(source, "one of the dtypes in taper.DType");
  dtype = *found;
}

std::vector<Tensor> import_arrays(const std::vector<ForeignArray>& arrays) {
  std::vector<Tensor> tensors(arrays.size());
  std::vector<Region> regions;
  for (size_t index = 0; index < arrays.size(); ++index) {
    if (can_share(arrays[index])) {
      regions.push_back(region_of(arrays[index], index));
    } else {
      tensors[index] = copy_of(arrays[index]);
    }
  }
  for (const Region& region : join_overlapping(std::move(regions))) share(region, arrays, tensors);
  return tensors;
}

nb::object export_array(const Tensor& tensor) {
  const std::vector<size_t> sizes(tensor.sizes().begin(), tensor.sizes().end());
  // A view of its own keeps the memory even if an op later gives `tensor` another storage.
  const nb::object owner = nb::cast(tensor.detach());
  return nb::cast(nb::ndarray<nb::array_api>(tensor.data_ptr(), sizes.size(), sizes.data(), owner,
                                             tensor.strides().data(), dlpack_dtype(tensor.dtype()),
                                             nb::device::cpu::value));
}

}  // namespace taper::python
