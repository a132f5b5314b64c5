// Where a model runs.
package org.pytorch;

/** Tensors are always on the CPU, and each call moves them to the model's device and back. */
public enum Device { CPU, VULKAN }
