// The families of ops, in alphabetical order. src/ops/NAME.cpp defines `NAME_ops()`.
TAPER_FAMILY(assertions)
