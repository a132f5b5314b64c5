// libtorch's `c10`, `at` and `torch` namespaces, as other names for `taper`. They declare no
// namespace of their own, which `using namespace torch` would make ambiguous with taper's.
#pragma once

#include <complex>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "taper/containers.h"
#include "taper/messages.h"
#include "taper/names.h"
#include "taper/ops/complex.h"

namespace c10 {

using namespace taper;
using taper::messages::Join;
using taper::messages::str;

using std::complex;
using std::make_optional;
using std::nullopt;
using std::nullopt_t;
using std::optional;
using std::string_view;
template <class T>
using intrusive_ptr = std::shared_ptr<T>;
template <class T, unsigned InlineSize = 0>
using SmallVector = std::vector<T>;
using DimVector = std::vector<int64_t>;
using IntList = IntArrayRef;
using Storage = StorageHandle;

using AnyType = ElementType;
using BoolType = ElementType;
using FloatType = ElementType;
using IntType = ElementType;
using StringType = ElementType;
using TensorType = ElementType;
using TypePtr = ElementType;
using DictType = ContainerType;
using ListType = ContainerType;
using OptionalType = ContainerType;

}  // namespace c10

namespace at {
using namespace c10;
using taper::complex;
}  // namespace at

namespace torch {
using namespace at;
}

namespace caffe2 {
using taper::TypeMeta;
}
