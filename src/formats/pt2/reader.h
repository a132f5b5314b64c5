// The reader of what torch.export.save writes. The archive's root is the folder of
// "archive_format".
#pragma once

#include "formats/archive.h"
#include "formats/model.h"

namespace taper::formats::pt2 {

Model read(const Archive& archive);

ModelInfo describe(const Archive& archive);

}  // namespace taper::formats::pt2
