#include "taper/runtime.h"

namespace taper {

const char* version() { return TAPER_VERSION; }

}  // namespace taper
