// The families of ops, in alphabetical order. src/ops/NAME.cpp defines `NAME_ops()`.
TAPER_FAMILY(assertions)
TAPER_FAMILY(copies)
TAPER_FAMILY(factories)
TAPER_FAMILY(slices)
TAPER_FAMILY(views)
