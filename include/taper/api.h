// Marks the symbols that the shared library exports.
#pragma once

#define TAPER_API __attribute__((visibility("default")))
