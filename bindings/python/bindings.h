// The parts of the extension module.
#pragma once

#include <nanobind/nanobind.h>

namespace taper::python {

void bind_devices(nanobind::module_& module);
void bind_tensor(nanobind::module_& module);
void bind_model(nanobind::module_& module);

}  // namespace taper::python
