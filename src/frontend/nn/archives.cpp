// Modules in archives.
#include "core/check.h"
#include "taper/nn/module.h"

namespace taper::nn {

void Module::save(serialize::OutputArchive& /*archive*/) const { fail("cannot save ", name()); }

void Module::load(serialize::InputArchive& /*archive*/) { fail("cannot load ", name()); }

serialize::OutputArchive& operator<<(serialize::OutputArchive& archive,
                                     const std::shared_ptr<Module>& module) {
  module->save(archive);
  return archive;
}

serialize::InputArchive& operator>>(serialize::InputArchive& archive,
                                    const std::shared_ptr<Module>& module) {
  module->load(archive);
  return archive;
}

}  // namespace taper::nn
