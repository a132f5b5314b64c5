// A tensor's elements in a direct buffer, with its dtype and shape.
package org.pytorch;

import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.util.Arrays;
import java.util.Locale;

/**
 * An input or a result of a model.
 *
 * <p>{@code fromBlob} copies an array. It shares a buffer, which an app may so refill between
 * calls. A buffer must be direct and in native byte order, and all of it counts, whatever its
 * position and limit. Elements go in and come out in the order of the tensor's memory format.
 */
public class Tensor {
  private final Buffer data;
  private final DType dtype;
  private final long[] shape;
  private final MemoryFormat format;

  private Tensor(Buffer data, DType dtype, long[] shape, MemoryFormat format) {
    this.data = Checks.required(data, "a buffer");
    this.dtype = dtype;
    this.shape = Checks.required(shape, "a shape").clone();
    this.format = Checks.required(format, "a memory format");
    checkBuffer();
    checkRank();
  }

  public static ByteBuffer allocateByteBuffer(int numElements) {
    return allocate(numElements, 1);
  }

  public static IntBuffer allocateIntBuffer(int numElements) {
    return allocate(numElements, 4).asIntBuffer();
  }

  public static FloatBuffer allocateFloatBuffer(int numElements) {
    return allocate(numElements, 4).asFloatBuffer();
  }

  public static LongBuffer allocateLongBuffer(int numElements) {
    return allocate(numElements, 8).asLongBuffer();
  }

  public static DoubleBuffer allocateDoubleBuffer(int numElements) {
    return allocate(numElements, 8).asDoubleBuffer();
  }

  public static Tensor fromBlobUnsigned(byte[] data, long[] shape) {
    return fromBlobUnsigned(data, shape, MemoryFormat.CONTIGUOUS);
  }

  public static Tensor fromBlobUnsigned(byte[] data, long[] shape, MemoryFormat format) {
    ByteBuffer copy = allocateByteBuffer(Checks.required(data, "an array").length).put(data);
    return fromBlobUnsigned(copy, shape, format);
  }

  public static Tensor fromBlobUnsigned(ByteBuffer data, long[] shape) {
    return fromBlobUnsigned(data, shape, MemoryFormat.CONTIGUOUS);
  }

  public static Tensor fromBlobUnsigned(ByteBuffer data, long[] shape, MemoryFormat format) {
    return new Tensor(data, DType.UINT8, shape, format);
  }

  public static Tensor fromBlob(byte[] data, long[] shape) {
    return fromBlob(data, shape, MemoryFormat.CONTIGUOUS);
  }

  public static Tensor fromBlob(byte[] data, long[] shape, MemoryFormat format) {
    ByteBuffer copy = allocateByteBuffer(Checks.required(data, "an array").length).put(data);
    return fromBlob(copy, shape, format);
  }

  public static Tensor fromBlob(ByteBuffer data, long[] shape) {
    return fromBlob(data, shape, MemoryFormat.CONTIGUOUS);
  }

  public static Tensor fromBlob(ByteBuffer data, long[] shape, MemoryFormat format) {
    return new Tensor(data, DType.INT8, shape, format);
  }

  public static Tensor fromBlob(int[] data, long[] shape) {
    return fromBlob(data, shape, MemoryFormat.CONTIGUOUS);
  }

  public static Tensor fromBlob(int[] data, long[] shape, MemoryFormat format) {
    IntBuffer copy = allocateIntBuffer(Checks.required(data, "an array").length).put(data);
    return fromBlob(copy, shape, format);
  }

  public static Tensor fromBlob(IntBuffer data, long[] shape) {
    return fromBlob(data, shape, MemoryFormat.CONTIGUOUS);
  }

  public static Tensor fromBlob(IntBuffer data, long[] shape, MemoryFormat format) {
    return new Tensor(data, DType.INT32, shape, format);
  }

  public static Tensor fromBlob(float[] data, long[] shape) {
    return fromBlob(data, shape, MemoryFormat.CONTIGUOUS);
  }

  public static Tensor fromBlob(float[] data, long[] shape, MemoryFormat format) {
    FloatBuffer copy = allocateFloatBuffer(Checks.required(data, "an array").length).put(data);
    return fromBlob(copy, shape, format);
  }

  public static Tensor fromBlob(FloatBuffer data, long[] shape) {
    return fromBlob(data, shape, MemoryFormat.CONTIGUOUS);
  }

  public static Tensor fromBlob(FloatBuffer data, long[] shape, MemoryFormat format) {
    return new Tensor(data, DType.FLOAT32, shape, format);
  }

  public static Tensor fromBlob(long[] data, long[] shape) {
    return fromBlob(data, shape, MemoryFormat.CONTIGUOUS);
  }

  public static Tensor fromBlob(long[] data, long[] shape, MemoryFormat format) {
    LongBuffer copy = allocateLongBuffer(Checks.required(data, "an array").length).put(data);
    return fromBlob(copy, shape, format);
  }

  public static Tensor fromBlob(LongBuffer data, long[] shape) {
    return fromBlob(data, shape, MemoryFormat.CONTIGUOUS);
  }

  public static Tensor fromBlob(LongBuffer data, long[] shape, MemoryFormat format) {
    return new Tensor(data, DType.INT64, shape, format);
  }

  public static Tensor fromBlob(double[] data, long[] shape) {
    return fromBlob(data, shape, MemoryFormat.CONTIGUOUS);
  }

  public static Tensor fromBlob(double[] data, long[] shape, MemoryFormat format) {
    DoubleBuffer copy = allocateDoubleBuffer(Checks.required(data, "an array").length).put(data);
    return fromBlob(copy, shape, format);
  }

  public static Tensor fromBlob(DoubleBuffer data, long[] shape) {
    return fromBlob(data, shape, MemoryFormat.CONTIGUOUS);
  }

  public static Tensor fromBlob(DoubleBuffer data, long[] shape, MemoryFormat format) {
    return new Tensor(data, DType.FLOAT64, shape, format);
  }

  public static long numel(long[] shape) {
    long count = 1;
    for (long size : Checks.required(shape, "a shape")) {
      if (size < 0)
        throw Checks.refusal("sizes of 0 or more", Arrays.toString(shape));
      if (size > 0 && count > Long.MAX_VALUE / size) {
        throw Checks.refusal("a shape that fits in memory", Arrays.toString(shape));
      }
      count *= size;
    }
    return count;
  }

  public long numel() {
    return data.capacity();
  }

  public long[] shape() {
    return shape.clone();
  }

  public DType dtype() {
    return dtype;
  }

  public MemoryFormat memoryFormat() {
    return format;
  }

  // Each of these gives a copy, or throws IllegalStateException for a tensor of another dtype.

  public byte[] getDataAsUnsignedByteArray() {
    ByteBuffer view = ((ByteBuffer) bufferOf(DType.UINT8)).duplicate();
    byte[] elements = new byte[view.capacity()];
    whole(view).get(elements);
    return elements;
  }

  public byte[] getDataAsByteArray() {
    ByteBuffer view = ((ByteBuffer) bufferOf(DType.INT8)).duplicate();
    byte[] elements = new byte[view.capacity()];
    whole(view).get(elements);
    return elements;
  }

  public int[] getDataAsIntArray() {
    IntBuffer view = ((IntBuffer) bufferOf(DType.INT32)).duplicate();
    int[] elements = new int[view.capacity()];
    whole(view).get(elements);
    return elements;
  }

  public float[] getDataAsFloatArray() {
    FloatBuffer view = ((FloatBuffer) bufferOf(DType.FLOAT32)).duplicate();
    float[] elements = new float[view.capacity()];
    whole(view).get(elements);
    return elements;
  }

  public long[] getDataAsLongArray() {
    LongBuffer view = ((LongBuffer) bufferOf(DType.INT64)).duplicate();
    long[] elements = new long[view.capacity()];
    whole(view).get(elements);
    return elements;
  }

  public double[] getDataAsDoubleArray() {
    DoubleBuffer view = ((DoubleBuffer) bufferOf(DType.FLOAT64)).duplicate();
    double[] elements = new double[view.capacity()];
    whole(view).get(elements);
    return elements;
  }

  @Override
  public String toString() {
    return "Tensor(" + Arrays.toString(shape) + ", dtype=torch." + nameOf(dtype) + ")";
  }

  Buffer buffer() {
    return data;
  }

  static Tensor fromBytes(ByteBuffer bytes, DType dtype, long[] shape, MemoryFormat format) {
    bytes.order(ByteOrder.nativeOrder());
    switch (dtype) {
      case INT32: return fromBlob(bytes.asIntBuffer(), shape, format);
      case FLOAT32: return fromBlob(bytes.asFloatBuffer(), shape, format);
      case INT64: return fromBlob(bytes.asLongBuffer(), shape, format);
      case FLOAT64: return fromBlob(bytes.asDoubleBuffer(), shape, format);
      default: return new Tensor(bytes, dtype, shape, format);
    }
  }

  private static ByteBuffer allocate(int count, int elementBytes) {
    int most = Integer.MAX_VALUE / elementBytes;
    if (count < 0 || count > most)
      throw Checks.refusal("0 to " + most + " elements", count);
    return ByteBuffer.allocateDirect(count * elementBytes).order(ByteOrder.nativeOrder());
  }

  // Only a duplicate is moved, so that threads can read one tensor at once.
  private static <T extends Buffer> T whole(T duplicate) {
    duplicate.clear();
    return duplicate;
  }

  private static String nameOf(DType dtype) {
    return dtype.name().toLowerCase(Locale.ROOT);
  }

  private static ByteOrder orderOf(Buffer buffer) {
    if (buffer instanceof IntBuffer)
      return ((IntBuffer) buffer).order();
    if (buffer instanceof FloatBuffer)
      return ((FloatBuffer) buffer).order();
    if (buffer instanceof LongBuffer)
      return ((LongBuffer) buffer).order();
    if (buffer instanceof DoubleBuffer)
      return ((DoubleBuffer) buffer).order();
    return ((ByteBuffer) buffer).order();
  }

  private Buffer bufferOf(DType expected) {
    if (dtype != expected) {
      throw new IllegalStateException("expected a tensor of " + nameOf(expected) + ", got " + this);
    }
    return data;
  }

  private void checkBuffer() {
    long count = numel(shape);
    if (data.capacity() != count) {
      throw Checks.refusal(
          count + " elements for the shape " + Arrays.toString(shape), data.capacity());
    }
    if (!data.isDirect()) {
      throw Checks.refusal("a direct buffer, as from allocateFloatBuffer", "one on the heap");
    }
    if (orderOf(data) != ByteOrder.nativeOrder()) {
      throw Checks.refusal("a buffer in native byte order", orderOf(data));
    }
  }

  private void checkRank() {
    int rank = format == MemoryFormat.CHANNELS_LAST ? 4 : 5;
    if (format != MemoryFormat.CONTIGUOUS && shape.length != rank) {
      throw Checks.refusal(rank + " dimensions for " + format, Arrays.toString(shape));
    }
  }
}
