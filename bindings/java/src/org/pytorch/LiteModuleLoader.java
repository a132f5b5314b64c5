// Module.load, under the name that apps on PyTorch's lite library use.
package org.pytorch;

import java.util.Map;

/** It reads every format, as {@link Module#load(String, Map, Device)} does. */
public class LiteModuleLoader {
  public static Module load(String modelPath) {
    return Module.load(modelPath);
  }

  public static Module load(String modelPath, Device device) {
    return Module.load(modelPath, device);
  }

  public static Module load(String modelPath, Map<String, String> extraFiles, Device device) {
    return Module.load(modelPath, extraFiles, device);
  }
}
