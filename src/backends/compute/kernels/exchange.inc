// Passing values between the threads of a group. All of them must take part.

SHARED(uint, mailboxes, kThreads);

// The value of the thread whose index differs from this one's in the bit `bit`.
DEVICE uint exchange(uint value, int bit) {
  if (bit < warp_size()) return shuffle(value, bit);
  barrier();
  mailboxes[thread_index()] = value;
  barrier();
  return mailboxes[thread_index() ^ bit];
}

DEVICE float exchange(float value, int bit) {
  return uintBitsToFloat(exchange(floatBitsToUint(value), bit));
}

#if INTEGERS
DEVICE Number exchange(Number value, int bit) {
  uint low = exchange(bits_of(value).x, bit);
  return number_from_bits(uvec2(low, exchange(bits_of(value).y, bit)));
}
#endif

// Over `lanes` threads that lie `apart`. Each gets the same result.
DEVICE float team_sum(float value, int lanes, int apart) {
  for (int bit = apart; bit < lanes * apart; bit *= 2) value += exchange(value, bit);
  return value;
}

DEVICE float team_maximum(float value, int lanes, int apart) {
  for (int bit = apart; bit < lanes * apart; bit *= 2) value = maximum(value, exchange(value, bit));
  return value;
}
