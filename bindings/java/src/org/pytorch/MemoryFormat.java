// The orders in which a tensor's elements may lie.
package org.pytorch;

/** A shape is written as NCHW or NCDHW in each. The native side relies on the order of these. */
public enum MemoryFormat { CONTIGUOUS, CHANNELS_LAST, CHANNELS_LAST_3D }
