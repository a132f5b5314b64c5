// Settings for the whole process.
package org.pytorch;

public final class PyTorchAndroid {
  private PyTorchAndroid() {}

  /** Sets the most threads that one op of any model uses, counting the caller. */
  public static void setNumThreads(int numThreads) {
    if (numThreads < 1)
      throw Checks.refusal("1 thread or more", numThreads);
    NativeModel.setNumThreads(numThreads);
  }
}
