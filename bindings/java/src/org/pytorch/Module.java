// Loading and calling a model.
package org.pytorch;

import java.util.Map;

/** A loaded model. Any thread may call it, and the calls take turns. */
public class Module {
  private final NativeModel model;

  private Module(NativeModel model) {
    this.model = model;
  }

  public static Module load(String modelPath) {
    return load(modelPath, Device.CPU);
  }

  public static Module load(String modelPath, Device device) {
    return load(modelPath, null, device);
  }

  /**
   * Reads a .pt2, TorchScript or lite file, on which the module then no longer depends.
   *
   * @param extraFiles null, or a map whose keys name files that were saved with the model. Each
   *     value becomes that file's text, or "" if there is no such file.
   */
  public static Module load(String modelPath, Map<String, String> extraFiles, Device device) {
    Checks.required(modelPath, "a path");
    Checks.required(device, "a device");
    // The system would open the path up to there.
    if (modelPath.indexOf('\0') >= 0)
      throw Checks.refusal("a path", "text with a NUL in it");
    return new Module(new NativeModel(modelPath, extraFiles, device));
  }

  public IValue forward(IValue... inputs) {
    return runMethod("forward", inputs);
  }

  /** Records no gradients. The result stays valid after {@link #destroy}. */
  public IValue runMethod(String methodName, IValue... inputs) {
    Checks.required(methodName, "a method's name");
    return Message.read(model.call(methodName, Message.write(IValue.tupleFrom(inputs))));
  }

  /**
   * Frees the model without waiting for the garbage collector. A call that is running finishes
   * first, and any later one throws IllegalStateException. This may be called any number of times.
   */
  public void destroy() {
    model.destroy();
  }
}
