// The element types of tensors.
package org.pytorch;

/** The native side relies on the order of these. */
public enum DType { UINT8, INT8, INT32, FLOAT32, INT64, FLOAT64 }
