// Owns a model in libtaper.so, and frees it once, when no call is using it.
package org.pytorch;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Map;

final class NativeModel {
  static {
    System.loadLibrary("taper");
  }

  // Two calls at once would corrupt a model that updates its own state. This lock is not the one
  // that guards the fields, so that destroy never waits for a call.
  private final Object turn = new Object();
  private long handle;
  private boolean isRunning;
  private boolean isDestroyed;

  NativeModel(String path, Map<String, String> extraFiles, Device device) {
    String[] names =
        extraFiles == null ? new String[0] : extraFiles.keySet().toArray(new String[0]);
    byte[][] files = new byte[names.length][];
    for (int i = 0; i < names.length; i++) {
      files[i] = Checks.required(names[i], "an extra file's name").getBytes(UTF_8);
    }
    synchronized (this) {
      handle = load(path.getBytes(UTF_8), device == Device.VULKAN, files);
    }
    for (int i = 0; i < names.length; i++) extraFiles.put(names[i], new String(files[i], UTF_8));
  }

  Object[] call(String method, Object[] message) {
    synchronized (turn) {
      long model = beginCall();
      try {
        return run(model, method.getBytes(UTF_8), message);
      } finally {
        endCall();
      }
    }
  }

  synchronized void destroy() {
    isDestroyed = true;
    freeIfUnused();
  }

  // Cleaner needs Java 9, or Android 13.
  @Override
  @SuppressWarnings({"deprecation", "removal"})
  protected void finalize() {
    destroy();
  }

  private synchronized long beginCall() {
    if (isDestroyed) {
      throw new IllegalStateException("expected a loaded module, got one that has been destroyed");
    }
    isRunning = true;
    return handle;
  }

  private synchronized void endCall() {
    isRunning = false;
    freeIfUnused();
  }

  private void freeIfUnused() {
    if (!isDestroyed || isRunning)
      return;
    free(handle);
    handle = 0;
  }

  /** Puts each extra file's content in the place of its name. */
  private static native long load(byte[] path, boolean onVulkan, byte[][] files);

  private static native Object[] run(long handle, byte[] method, Object[] message);

  /** Ignores 0. */
  private static native void free(long handle);

  static native void setNumThreads(int threads);
}
