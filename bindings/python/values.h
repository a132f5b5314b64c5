// Converting between Python's values and IValue.
#pragma once

#include <nanobind/nanobind.h>

#include <vector>

#include "taper/library.h"

namespace taper::python {

namespace nb = nanobind;

// An instance of a TorchScript class, which Python can only hand back to the model.
struct ScriptObject {
  IValue value;
};

struct Arguments {
  std::vector<IValue> positional;
  Kwargs keywords;
};

Arguments from_python(const nb::args& positional, const nb::kwargs& keywords);
IValue from_python(nb::handle value);
nb::object to_python(const IValue& value);

// From a string, a taper.Device or a torch.device.
Device device_of(nb::handle value);
// The arguments of `to`. Either may be None, and the first may be a dtype, as in PyTorch.
TensorOptions target_of(nb::handle device, nb::handle dtype);

// Gives what `work` does, and lets other Python threads run meanwhile.
template <class Work>
auto without_gil(Work work) {
  const nb::gil_scoped_release released;
  return work();
}

}  // namespace taper::python
