// How a reduction or a scan joins two numbers.

DEVICE Number fold_identity() {
  if (p.fold == kFoldMax) return least_number();
  if (p.fold == kFoldMin || p.fold == kFoldLocate) return greatest_number();
  return Number(p.fold == kFoldProduct ? 1 : 0);
}

DEVICE Number fold(Number a, Number b) {
  if (p.fold <= kFoldSquares) return plus(a, b);
  if (p.fold == kFoldProduct) return times(a, b);
  return p.fold == kFoldMax ? maximum(a, b) : minimum(a, b);
}
