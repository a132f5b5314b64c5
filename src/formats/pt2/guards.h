// The conditions that an exported program puts on its dynamic sizes.
#pragma once

#include "formats/json.h"
#include "formats/model.h"
#include "program/builder.h"

namespace taper::formats::pt2 {

// Emits checks of the bounds, of the relations between sizes, and of the guards. They look only at
// shapes, so they cost nothing once a call is planned.
void emit_guards(const Json& root, const Model& model, program::Builder& builder);

}  // namespace taper::formats::pt2
