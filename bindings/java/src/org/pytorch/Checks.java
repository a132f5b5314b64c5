// Checks of the arguments that an app gives.
package org.pytorch;

final class Checks {
  private Checks() {}

  static IllegalArgumentException refusal(String expected, Object got) {
    return new IllegalArgumentException("expected " + expected + ", got " + got);
  }

  static <T> T required(T value, String what) {
    if (value == null)
      throw refusal(what, null);
    return value;
  }
}
