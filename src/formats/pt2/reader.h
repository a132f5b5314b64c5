// The reader of what torch.export.save writes. The archive's root is the folder of
// "archive_format".
#pragma once

#include "formats/model.h"

namespace taper::formats::pt2 {

Model read(const Archive& archive, Depth depth);

}  // namespace taper::formats::pt2
