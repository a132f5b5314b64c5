#include "formats/pickle.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <unordered_map>

#include "core/containers.h"
#include "core/tensor_impl.h"
#include "taper/ops/complex.h"

namespace taper::formats {
namespace {

using ivalue::elements_of;

constexpr std::pair<std::string_view, ScalarType> kStorageTypes[]{
    {"Bool", kBool},
    {"Byte", kByte},
    {"Char", kChar},
    {"Short", kShort},
    {"Int", kInt},
    {"Long", kLong},
    {"Half", kHalf},
    {"BFloat16", kBFloat16},
    {"Float", kFloat},
    {"Double", kDouble},
    {"ComplexFloat", kComplexFloat},
    {"ComplexDouble", kComplexDouble}};

// "torch.FloatStorage" and "torch.float32" both stand for a dtype.
std::optional<ScalarType> dtype_named(std::string_view global) {
  for (const auto& [name, dtype] : kStorageTypes) {
    if (global == str("torch.", name, "Storage") || global == str("torch.", dtype)) return dtype;
  }
  return std::nullopt;
}

using Arguments = ArrayRef<IValue>;

IValue rebuild_tensor(Arguments a) {
  const Tensor& storage = a.at(0).toTensor();
  const auto dims = [&](size_t index) {
    return Dims(IValue(elements_of(a.at(index)).vec()).toIntVector());
  };
  Geometry geometry{dims(2), dims(3), a.at(1).toInt()};
  if (geometry.sizes.size() != geometry.strides.size())
    fail_damaged("a tensor's strides do not match its sizes");
  TAPER_CHECK(a.size() < 7 || !a[6].isGenericDict() || a[6].toGenericDict().empty(),
              "it has a lazily conjugated or negated tensor; call resolve_conj() before saving");
  Tensor tensor = tensor_on(storage.impl().storage, storage.scalar_type(), geometry);
  if (kHasAutograd && a.size() > 4 && a[4].toBool()) tensor.set_requires_grad(true);
  return tensor;
}

IValue rebuild_parameter(Arguments a) {
  a.at(0).toTensor().set_requires_grad(a.at(1).toBool() && kHasAutograd);
  return a[0];
}

IValue first(Arguments a) { return a.at(0); }
IValue first_or_no_bytes(Arguments a) { return a.empty() ? IValue("") : a[0]; }
IValue as_list(Arguments a) { return elements_of(a.at(0)).vec(); }
IValue as_complex(Arguments a) { return complex_number(a.at(0).toDouble(), a.at(1).toDouble()); }

IValue new_dict(Arguments a) {
  if (!a.empty()) fail_damaged("a dict with arguments");
  return detail::new_dict();
}

// A tensor with attributes, such as an nn.Buffer, is (function, type, its arguments, attributes).
IValue rebuild_with_attributes(Arguments a) {
  TAPER_CHECK(a.at(0).toStringRef() == "torch._utils._rebuild_tensor_v2",
              "its pickle makes a tensor with ", quoted(a[0].toStringRef()));
  return rebuild_tensor(elements_of(a.at(2)));
}

// Protocol 2 writes bytes as the characters of Latin-1, in UTF-8.
IValue as_bytes(Arguments a) {
  std::string bytes;
  char high = 0;
  for (const char c : a.at(0).toStringRef()) {
    const bool leads = (c & 0xc0) == 0xc0;
    if (!leads) bytes += high == 0 ? c : static_cast<char>(high << 6 | (c & 0x3f));
    high = leads ? static_cast<char>(c & 3) : '\0';
  }
  return bytes;
}

constexpr std::pair<std::string_view, IValue (*)(Arguments)> kFunctions[]{
    {"torch._utils._rebuild_tensor_v2", rebuild_tensor},
    {"torch._utils._rebuild_tensor", rebuild_tensor},
    {"torch._tensor._rebuild_from_type_v2", rebuild_with_attributes},
    {"torch._utils._rebuild_parameter", rebuild_parameter},
    {"torch._utils._rebuild_parameter_with_state", rebuild_parameter},
    {"torch.jit._pickle.restore_type_tag", first},
    {"torch.jit._pickle.build_intlist", first},
    {"torch.jit._pickle.build_doublelist", first},
    {"torch.jit._pickle.build_boollist", first},
    {"torch.jit._pickle.build_tensorlist", first},
    {"torch.Size", as_list},
    {"torch.torch_version.TorchVersion", first},
    {"torch.device", [](Arguments /*name*/) { return IValue(Device(kCPU)); }},
    {"collections.OrderedDict", new_dict},
    {"collections.Counter", first},
    {"builtins.set", as_list},
    {"builtins.frozenset", as_list},
    {"builtins.bytes", first_or_no_bytes},
    {"builtins.bytearray", first_or_no_bytes},
    {"_codecs.encode", as_bytes},
    {"builtins.complex", as_complex}};

// The opcodes with which such a pickle can start a dict, a list, a string or its memo.
constexpr std::string_view kOnlyInProtocolZero = "dlVp";

[[noreturn]] void fail_wide_integer() { fail("it holds an integer of more than 64 bits"); }

// Protocol 1 writes bools, and integers of more than 32 bits, as text.
IValue number_in_text(std::string_view text) {
  if (text == "00" || text == "01") return text == "01";
  int64_t number = 0;
  const std::errc error = std::from_chars(text.begin(), text.end(), number).ec;
  if (error == std::errc::result_out_of_range) fail_wide_integer();
  if (error != std::errc()) fail_damaged("its pickle has ", quoted(text), " for an integer");
  return number;
}

class Unpickler {
 public:
  Unpickler(std::string_view bytes, std::string_view folder, StorageReader& storages,
            PickleClasses* classes)
      : bytes_(bytes), folder_(folder), storages_(storages), classes_(classes) {}

  IValue run() {
    for (char code = 0; (code = take(1)[0]) != '.';) {
      if (!push_literal(code) && !build_container(code) && !use_memo(code) && !use_global(code)) {
        TAPER_CHECK(kOnlyInProtocolZero.find(code) == std::string_view::npos,
                    "it was saved with pickle_protocol=0, in which tensors cannot be read, even by "
                    "PyTorch; save it with the default protocol");
        fail_damaged("its pickle has the unknown opcode ", int{static_cast<uint8_t>(code)});
      }
    }
    return pop().value;
  }

 private:
  // A global is held as its name. The depth is of the containers in the value.
  struct Item {
    IValue value;
    int depth = 0;
  };

  std::string_view take(uint64_t count) {
    if (count > bytes_.size()) fail_damaged("its pickle is cut short");
    const std::string_view taken = bytes_.substr(0, count);
    bytes_.remove_prefix(count);
    return taken;
  }

  uint64_t take_unsigned(size_t count) {
    uint64_t value = 0;
    if (count > sizeof(value)) fail_wide_integer();
    const std::string_view bytes = take(count);
    for (size_t i = count; i-- > 0;) value = value << 8 | static_cast<uint8_t>(bytes[i]);
    return value;
  }

  int64_t take_signed(size_t count) {
    const uint64_t value = take_unsigned(count);
    const size_t unused = count == 0 ? 0 : 64 - 8 * count;
    return static_cast<int64_t>(value << unused) >> unused;
  }

  std::string take_line() {
    std::string line(take(bytes_.find('\n')));
    take(1);
    return line;
  }

  Item& top() {
    if (stack_.size() <= (marks_.empty() ? 0 : marks_.back()))
      fail_damaged("its pickle lacks a value");
    return stack_.back();
  }

  Item pop() {
    Item item = std::move(top());
    stack_.pop_back();
    return item;
  }

  bool push(IValue value, int depth = 0) {
    TAPER_CHECK(depth < ivalue::kMostNesting, "its values are nested more than ",
                ivalue::kMostNesting, " deep");
    stack_.push_back({std::move(value), depth});
    return true;
  }

  size_t count_since_mark() {
    if (marks_.empty()) fail_damaged("its pickle lacks a mark");
    const size_t count = stack_.size() - marks_.back();
    marks_.pop_back();
    return count;
  }

  // Gives them as one list.
  Item pop_several(size_t count) {
    std::vector<IValue> values(count);
    int depth = 1;
    while (count-- > 0) {
      depth = std::max(depth, top().depth + 1);
      values[count] = pop().value;
    }
    return {std::move(values), depth};
  }

  bool push_literal(char code) {
    switch (code) {
      case '\x80': take(1); return true;  // the protocol
      case '\x95': take(8); return true;  // the length of a frame
      case 'N': return push({});
      case '\x88': return push(true);
      case '\x89': return push(false);
      case 'K': return push(take_unsigned(1));
      case 'M': return push(take_unsigned(2));
      case 'J': return push(take_signed(4));
      case '\x8a': return push(take_signed(take_unsigned(1)));
      case '\x8b': return push(take_signed(take_unsigned(4)));
      case 'I':
      case 'L': return push(number_in_text(take_line()));
      case 'G': return push(std::bit_cast<double>(__builtin_bswap64(take_unsigned(8))));
      case 'U':
      case 'C':
      case '\x8c': return push(std::string(take(take_unsigned(1))));
      case 'T':
      case 'B':
      case 'X': return push(std::string(take(take_unsigned(4))));
      case '\x8d':
      case '\x8e':
      case '\x96': return push(std::string(take(take_unsigned(8))));
      default: return false;
    }
  }

  bool push_tuple(size_t count) {
    const Item items = pop_several(count);
    return push(ivalue::Tuple::create(items.value.toListRef().vec()), items.depth);
  }

  bool add_to_top(size_t count) {
    const Item items = pop_several(count);
    const Arguments added = items.value.toListRef();
    const Item target = pop();
    if (target.value.isList()) {
      std::ranges::copy(added, std::back_inserter(target.value.list_data().elements));
    } else {
      for (size_t i = 0; i < count; i += 2) target.value.dict_data().set(added[i], added.at(i + 1));
    }
    return push(target.value, std::max(target.depth, items.depth));
  }

  bool build_container(char code) {
    switch (code) {
      case '(': marks_.push_back(stack_.size()); return true;
      case ')': return push_tuple(0);
      case '\x85': return push_tuple(1);
      case '\x86': return push_tuple(2);
      case '\x87': return push_tuple(3);
      case 't': return push_tuple(count_since_mark());
      case '\x91': {  // a frozenset
        const Item items = pop_several(count_since_mark());
        return push(items.value, items.depth);
      }
      case '\x8f':  // a set, which becomes a list
      case ']': return push(std::vector<IValue>());
      case '}': return push(detail::new_dict());
      case 'a': return add_to_top(1);
      case 's': return add_to_top(2);
      case '\x90':
      case 'e':
      case 'u': return add_to_top(count_since_mark());
      default: return false;
    }
  }

  bool use_memo(char code) {
    if (code == 'q' || code == 'r' || code == '\x94') {
      const uint64_t key = code == '\x94' ? memo_.size() : take_unsigned(code == 'q' ? 1 : 4);
      memo_[key] = top();
      return true;
    }
    if (code != 'h' && code != 'j') return false;
    const auto found = memo_.find(take_unsigned(code == 'h' ? 1 : 4));
    if (found == memo_.end()) fail_damaged("its pickle refers to a value that it never had");
    return push(found->second.value, found->second.depth);
  }

  bool is_class(std::string_view name) const {
    return classes_ != nullptr && name.starts_with("__torch__.");
  }

  bool push_global(const std::string& module, const std::string& name) {
    // Up to protocol 2, modules have the names of Python 2.
    const std::string global = str(module == "__builtin__" ? "builtins" : module, ".", name);
    if (const std::optional<ScalarType> dtype = dtype_named(global)) return push(*dtype);
    TAPER_CHECK(global != "torch._utils._rebuild_qtensor",
                "it holds quantized tensors, which taper "
                "does not support; save the model before it is quantized");
    TAPER_CHECK(global != "torch._utils._rebuild_tensor_v3",
                "it holds tensors of a dtype that taper lacks, such as float8 or uint16; convert "
                "them before saving");
    TAPER_CHECK(is_class(global) || global == "torch.Tensor" ||
                    std::ranges::count(kFunctions, global, [](auto row) { return row.first; }) > 0,
                "its pickle needs ", quoted(global),
                ", and taper runs no Python; save only tensors "
                "and plain values, such as model.state_dict()");
    return push(global);
  }

  bool call(bool creates) {
    const Item arguments = pop();
    const std::string name = pop().value.toStringRef();
    if (is_class(name))
      return push(creates ? classes_->create(name) : classes_->enum_member(name, arguments.value));
    const auto* row = std::ranges::find(kFunctions, name, [](auto each) { return each.first; });
    if (row == std::end(kFunctions)) fail_damaged("its pickle calls ", quoted(name));
    return push(row->second(elements_of(arguments.value)), arguments.depth);
  }

  // The tuple is ("storage", dtype, key, device, count). A storage is held as a 1-D tensor.
  bool push_storage() {
    const IValue reference = pop().value;
    const Arguments fields = elements_of(reference);
    const ScalarType dtype = fields.at(1).toScalarType();
    const std::string entry = str(folder_, "/", fields.at(2).toStringRef());
    return push(whole_tensor(storages_.read(entry, dtype), dtype));
  }

  bool use_global(char code) {
    switch (code) {
      case 'c': {
        const std::string module = take_line();
        return push_global(module, take_line());
      }
      case '\x93': {
        const IValue name = pop().value;
        return push_global(pop().value.toStringRef(), name.toStringRef());
      }
      case 'R': return call(false);
      case '\x81': return call(true);
      case 'Q': return push_storage();
      case 'b': {
        // The state of a dict is its `_metadata`, which nothing needs.
        const Item state = pop();
        if (!top().value.isObject()) return true;
        return push(classes_->set_state(pop().value, state.value), state.depth + 1);
      }
      default: return false;
    }
  }

  std::string_view bytes_;
  std::string_view folder_;
  StorageReader& storages_;
  PickleClasses* classes_;
  std::vector<Item> stack_;
  std::vector<size_t> marks_;
  std::unordered_map<uint64_t, Item> memo_;
};

}  // namespace

IValue read_pickle(const Archive& archive, std::string_view name, StorageReader& storages,
                   PickleClasses* classes) {
  return Unpickler(archive.read_text(str(name, ".pkl")), name, storages, classes).run();
}

std::string storage_class_of(ScalarType dtype) {
  const auto* row = std::ranges::find(kStorageTypes, dtype, [](auto each) { return each.second; });
  TAPER_CHECK(row != std::end(kStorageTypes), "a tensor of ", dtype, " cannot be saved");
  return str("torch.", row->first, "Storage");
}

IValue read_saved_value(const InputFile& file, KeptFile* kept) {
  TAPER_CHECK(Archive::is_zip(file), "expected a file from torch.save, of PyTorch 1.6 or newer");
  Archive archive(file);
  TAPER_CHECK(archive.enter_folder_of("data.pkl"),
              "expected a file from torch.save, got another zip archive");
  StorageReader storages(archive, kept != nullptr ? Depth::kEverything : Depth::kValues);
  TAPER_CHECK(!archive.contains("constants.pkl"),
              "expected a file from torch.save, got a TorchScript model; open it with load");
  IValue value = read_pickle(archive, "data", storages);
  if (kept != nullptr) {
    kept->storages = storages.whole_tensors();
    kept->keep_entries(archive);
  }
  return value;
}

}  // namespace taper::formats
