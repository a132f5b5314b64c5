// PyTorchAndroid, under the name that apps on PyTorch's lite library use.
package org.pytorch;

public final class LitePyTorchAndroid {
  private LitePyTorchAndroid() {}

  public static void setNumThreads(int numThreads) {
    PyTorchAndroid.setNumThreads(numThreads);
  }
}
