// Tensor: a handle, with the methods that each family of ops declares beside its functions.
#pragma once

#include "taper/accessor.h"
#include "taper/ops/activations.h"
#include "taper/ops/aliases.h"
#include "taper/ops/arithmetic.h"
#include "taper/ops/comparisons.h"
#include "taper/ops/copies.h"
#include "taper/ops/factories.h"
#include "taper/ops/indexing.h"
#include "taper/ops/matrix_methods.h"
#include "taper/ops/other_methods.h"
#include "taper/ops/products.h"
#include "taper/ops/rearrangements.h"
#include "taper/ops/reductions.h"
#include "taper/ops/unary.h"
#include "taper/ops/views.h"
#include "taper/tensor_base.h"

namespace taper {

template <class T>
class List;
class StorageHandle;

namespace indexing {
class TensorIndex;
}

// What `Tensor::type` gives: a dtype and a kind of device, with a name such as "CPUFloatType".
class TAPER_API DeprecatedTypeProperties {
 public:
  DeprecatedTypeProperties(ScalarType dtype, DeviceType device) : dtype_(dtype), device_(device) {}

  ScalarType scalarType() const { return dtype_; }
  TypeMeta typeMeta() const { return TypeMeta(dtype_); }
  DeviceType device_type() const { return device_; }
  bool is_cuda() const { return device_ == kCUDA; }
  TensorOptions options() const { return TensorOptions(dtype_).device(device_); }
  operator TensorOptions() const { return options(); }
  std::string toString() const;

  bool operator==(const DeprecatedTypeProperties& other) const {
    return dtype_ == other.dtype_ && device_ == other.device_;
  }
  bool operator!=(const DeprecatedTypeProperties& other) const { return !(*this == other); }

 private:
  ScalarType dtype_;
  DeviceType device_;
};

class Tensor : public TensorBase,
               public ActivationMethods<Tensor>,
               public AliasMethods<Tensor>,
               public ArithmeticMethods<Tensor>,
               public ComparisonMethods<Tensor>,
               public CopyMethods<Tensor>,
               public FactoryMethods<Tensor>,
               public IndexingMethods<Tensor>,
               public MatrixMethods<Tensor>,
               public OtherMethods,
               public ProductMethods<Tensor>,
               public RearrangementMethods<Tensor>,
               public ReductionMethods<Tensor>,
               public UnaryMethods<Tensor>,
               public ViewMethods<Tensor> {
 public:
  using TensorBase::TensorBase;
  Tensor() = default;
  Tensor(const Tensor&) = default;
  Tensor(Tensor&&) noexcept = default;
  ~Tensor() = default;

  Tensor& operator=(const Tensor&) & = default;
  Tensor& operator=(Tensor&&) & noexcept = default;
  // Assigning to a temporary, as in `x[0] = y`, writes its elements.
  Tensor& operator=(const Tensor& other) && { return copy_(other); }
  Tensor& operator=(const Scalar& value) && { return fill_(value); }

  TypeMeta dtype() const { return TypeMeta(scalar_type()); }
  DeprecatedTypeProperties type() const { return {scalar_type(), device().type()}; }
  TAPER_API std::string toString() const;
  // Writes the type and the shape to the standard error.
  TAPER_API void print() const;
  int64_t ndimension() const { return dim(); }
  size_t itemsize() const { return elementSize(scalar_type()); }
  bool is_signed() const { return scalar_type() != kByte && scalar_type() != kBool; }
  DeviceIndex get_device() const { return device().index(); }
  bool is_hip() const { return device().is_hip(); }
  bool is_same_size(const Tensor& other) const { return sizes() == other.sizes(); }
  // Whether both are the same view of the same storage.
  TAPER_API bool is_set_to(const Tensor& other) const;
  TAPER_API bool is_non_overlapping_and_dense() const;
  TAPER_API MemoryFormat suggest_memory_format() const;
  bool has_storage() const { return defined(); }
  TAPER_API StorageHandle storage() const;

  // The kinds of tensor that taper does not have.
  static constexpr Layout layout() { return kStrided; }
#define TAPER_NEVER(name) \
  static constexpr bool name() { return false; }
  // clang-format off
  TAPER_NEVER(is_sparse) TAPER_NEVER(is_sparse_csr) TAPER_NEVER(is_quantized) TAPER_NEVER(is_nested)
  TAPER_NEVER(is_mkldnn) TAPER_NEVER(is_meta) TAPER_NEVER(is_mps) TAPER_NEVER(is_xpu)
  TAPER_NEVER(is_conj) TAPER_NEVER(is_neg) TAPER_NEVER(is_pinned) TAPER_NEVER(has_names)
#undef TAPER_NEVER
  Tensor pin_memory() const { return *this; }
  // clang-format on

  Scalar item() const { return TensorBase::item(); }
  template <class T>
  T item() const {
    if constexpr (detail::kIsComplex<T>) {
      using Part = typename T::value_type;
      return {part(0).to<Part>(), part(1).to<Part>()};
    } else {
      return item().to<T>();
    }
  }

  // An accessor borrows from its tensor, so a temporary has none.
  template <class T, size_t N>
  TensorAccessor<T, N> accessor() const& {
    return access<TensorAccessor<T, N>, T>(N);
  }
  template <class T, size_t N>
  void accessor() && = delete;
  template <class T, size_t N, template <class> class Traits = DefaultPtrTraits,
            class Index = int64_t>
  GenericPackedTensorAccessor<T, N, Traits, Index> generic_packed_accessor() const {
    return access<GenericPackedTensorAccessor<T, N, Traits, Index>, T>(N, sizeof(Index));
  }
  template <class T, size_t N, template <class> class Traits = DefaultPtrTraits>
  PackedTensorAccessor32<T, N, Traits> packed_accessor32() const {
    return generic_packed_accessor<T, N, Traits, int32_t>();
  }
  template <class T, size_t N, template <class> class Traits = DefaultPtrTraits>
  PackedTensorAccessor64<T, N, Traits> packed_accessor64() const {
    return generic_packed_accessor<T, N, Traits, int64_t>();
  }

  Tensor operator[](int64_t index) const { return select(0, index); }
  TAPER_API Tensor operator[](const Scalar& index) const;
  // The index has no dimensions.
  TAPER_API Tensor operator[](const Tensor& index) const;

  // Python's `x[...]` and `x[...] = value`. In braces, `std::nullopt` is None and adds a dimension.
  using Subscripts = ArrayRef<indexing::TensorIndex>;
  using IndexingMethods<Tensor>::index;
  using IndexingMethods<Tensor>::index_put_;
  TAPER_API Tensor index(Subscripts indices) const;
  TAPER_API Tensor index(std::initializer_list<indexing::TensorIndex> indices) const;
  TAPER_API Tensor& index_put_(Subscripts indices, const Tensor& value) const;
  TAPER_API Tensor& index_put_(Subscripts indices, const Scalar& value) const;
  template <class Value>
  Tensor& index_put_(std::initializer_list<indexing::TensorIndex> indices,
                     const Value& value) const {
    return index_put_(Subscripts(indices.begin(), indices.size()), value);
  }
  template <class T>
  Tensor index(const List<T>& indices) const {
    return index(indices.vec());
  }
  template <class T>
  Tensor& index_put_(const List<T>& indices, const Tensor& values, bool accumulate = false) const {
    return index_put_(indices.vec(), values, accumulate);
  }

  // These belong with OtherMethods, where an optional tensor can have no default.
  TAPER_API Tensor diff(int64_t n = 1, int64_t dim = -1, const std::optional<Tensor>& prepend = {},
                        const std::optional<Tensor>& append = {}) const;
  TAPER_API Tensor bincount(const std::optional<Tensor>& weights = {}, int64_t minlength = 0) const;
  TAPER_API Tensor cov(int64_t correction = 1, const std::optional<Tensor>& fweights = {},
                       const std::optional<Tensor>& aweights = {}) const;
  TAPER_API std::tuple<Tensor, Tensor> histogram(int64_t bins = 100,
                                                 OptionalArrayRef<double> range = {},
                                                 const std::optional<Tensor>& weight = {},
                                                 bool density = false) const;
  TAPER_API std::tuple<Tensor, Tensor> histogram(const Tensor& bins,
                                                 const std::optional<Tensor>& weight = {},
                                                 bool density = false) const;
  TAPER_API Tensor stft(int64_t n_fft, std::optional<int64_t> hop_length = {},
                        std::optional<int64_t> win_length = {},
                        const std::optional<Tensor>& window = {}, bool normalized = false,
                        std::optional<bool> onesided = {}, std::optional<bool> return_complex = {},
                        std::optional<bool> align_to_window = {}) const;
  TAPER_API Tensor stft(int64_t n_fft, std::optional<int64_t> hop_length = {},
                        std::optional<int64_t> win_length = {},
                        const std::optional<Tensor>& window = {}, bool center = true,
                        std::string_view pad_mode = "reflect", bool normalized = false,
                        std::optional<bool> onesided = {}, std::optional<bool> return_complex = {},
                        std::optional<bool> align_to_window = {}) const;
  TAPER_API Tensor istft(int64_t n_fft, std::optional<int64_t> hop_length = {},
                         std::optional<int64_t> win_length = {},
                         const std::optional<Tensor>& window = {}, bool center = true,
                         bool normalized = false, std::optional<bool> onesided = {},
                         std::optional<int64_t> length = {}, bool return_complex = false) const;

 private:
  // The real (0) or imaginary (1) part of the only element.
  TAPER_API Scalar part(int64_t which) const;
  TAPER_API void check_access(size_t rank, size_t index_bytes) const;

  template <class Accessor, class T>
  Accessor access(size_t rank, size_t index_bytes = sizeof(int64_t)) const {
    check_access(rank, index_bytes);
    if constexpr (std::is_const_v<T>) {
      return {const_data_ptr<T>(), sizes().data(), strides().data()};
    } else {
      return {data_ptr<T>(), sizes().data(), strides().data()};
    }
  }
};

// All the bytes that a tensor shares with its views.
class TAPER_API StorageHandle {
 public:
  explicit StorageHandle(Tensor owner) : owner_(std::move(owner)) {}

  size_t nbytes() const;
  const void* data() const;
  void* mutable_data() const;
  Device device() const { return owner_.device(); }
  bool is_alias_of(const StorageHandle& other) const { return owner_.is_alias_of(other.owner_); }

 private:
  Tensor owner_;
};

namespace indexing {

inline constexpr std::nullopt_t None = std::nullopt;

inline constexpr int64_t INDEX_MAX = INT64_MAX / 2;

struct EllipsisIndexType {};
inline constexpr EllipsisIndexType Ellipsis{};

// Python's `start:stop:step`.
class Slice {
 public:
  Slice(std::optional<int64_t> start = None, std::optional<int64_t> stop = None,
        std::optional<int64_t> step = None)
      : start_(start.value_or(0)), stop_(stop.value_or(INDEX_MAX)), step_(step.value_or(1)) {}

  int64_t start() const { return start_; }
  int64_t stop() const { return stop_; }
  int64_t step() const { return step_; }

 private:
  int64_t start_;
  int64_t stop_;
  int64_t step_;
};

// One of the things between the commas of Python's `x[...]`.
class TAPER_API TensorIndex {
 public:
  TensorIndex(std::nullopt_t /*none*/) : kind_(Kind::kNone) {}
  TensorIndex(EllipsisIndexType /*ellipsis*/) : kind_(Kind::kEllipsis) {}
  // The text is "...".
  TensorIndex(const char* ellipsis);
  template <class T, std::enable_if_t<std::is_integral_v<T> || std::is_enum_v<T>, int> = 0>
  TensorIndex(T number)
      : kind_(std::is_same_v<T, bool> ? Kind::kBoolean : Kind::kInteger),
        number_(static_cast<int64_t>(number)) {}
  TensorIndex(Slice slice) : kind_(Kind::kSlice), slice_(slice) {}
  TensorIndex(Tensor tensor) : kind_(Kind::kTensor), tensor_(std::move(tensor)) {}

  bool is_none() const { return kind_ == Kind::kNone; }
  bool is_ellipsis() const { return kind_ == Kind::kEllipsis; }
  bool is_integer() const { return kind_ == Kind::kInteger; }
  bool is_boolean() const { return kind_ == Kind::kBoolean; }
  bool is_slice() const { return kind_ == Kind::kSlice; }
  bool is_tensor() const { return kind_ == Kind::kTensor; }
  int64_t integer() const { return number_; }
  bool boolean() const { return number_ != 0; }
  const Slice& slice() const { return slice_; }
  const Tensor& tensor() const { return tensor_; }

 private:
  enum class Kind : uint8_t { kNone, kEllipsis, kInteger, kBoolean, kSlice, kTensor };

  Kind kind_;
  int64_t number_ = 0;
  Slice slice_;
  Tensor tensor_;
};

}  // namespace indexing
}  // namespace taper
