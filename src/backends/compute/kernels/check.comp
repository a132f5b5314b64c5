// Passes one bool on, and reports a fault if it is false.
#define PARAMETERS CheckParameters
#include "common.inc"

DEVICE void run() {
  if (global_index() > 0) return;
  uvec2 bits = load_bits(kInput, 0);
  if (bits.x == 0U) report_fault(p.check, bits);
  store_bits(kOutput, 0, bits);
}
