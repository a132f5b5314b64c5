// How values cross between Java and C++. jni/message.cpp is the other side.
package org.pytorch;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * A message is an array: a byte[] that describes one value, then a direct buffer for each tensor in
 * it. So C++ names no member of this package, and needs few local references for any value.
 *
 * <p>A description is in native byte order. It has a byte for the tag, and then:
 *
 * <pre>
 * BOOL, LONG, DOUBLE  the number, in 1, 8 or 8 bytes
 * STRING              an int for the length, then UTF-8
 * TUPLE, LIST, DICT   an int for the count, then the values; a dict has keys and values in turn
 * TENSOR              a byte each for the dtype, the format and whether the buffer may be written,
 *                     an int for the rank, and a long for each size
 * </pre>
 */
final class Message {
  private static final byte NONE = 0;
  private static final byte TENSOR = 1;
  private static final byte BOOL = 2;
  private static final byte LONG = 3;
  private static final byte DOUBLE = 4;
  private static final byte STRING = 5;
  private static final byte TUPLE = 6;
  private static final byte LIST = 7;
  private static final byte DICT = 8;

  // C++ reads by recursion, and could not recover from a full stack.
  private static final int MOST_DEPTH = 100;

  private Message() {}

  static Object[] write(IValue value) {
    return new Writer().message(value);
  }

  static IValue read(Object[] message) {
    return new Reader(message).value();
  }

  private static final class Writer {
    private ByteBuffer description = ByteBuffer.allocate(64).order(ByteOrder.nativeOrder());
    private final List<Object> parts = new ArrayList<>();

    Object[] message(IValue value) {
      value(value, 0);
      parts.add(0, description.array());
      return parts.toArray();
    }

    private ByteBuffer room(int bytes) {
      if (description.remaining() < bytes) {
        description = ByteBuffer.allocate(2 * description.capacity() + bytes)
                          .order(ByteOrder.nativeOrder())
                          .put(description.array(), 0, description.position());
      }
      return description;
    }

    private void value(IValue value, int depth) {
      if (depth > MOST_DEPTH) {
        throw Checks.refusal("inputs nested at most " + MOST_DEPTH + " deep", "deeper ones");
      }
      Checks.required(value, "an IValue, such as IValue.optionalNull()");
      if (value.isNull()) {
        room(1).put(NONE);
      } else if (value.isTensor()) {
        tensor(value.toTensor());
      } else if (value.isBool()) {
        room(2).put(BOOL).put((byte) (value.toBool() ? 1 : 0));
      } else if (value.isLong()) {
        room(9).put(LONG).putLong(value.toLong());
      } else if (value.isDouble()) {
        room(9).put(DOUBLE).putDouble(value.toDouble());
      } else if (value.isString()) {
        byte[] text = value.toStr().getBytes(UTF_8);
        room(5 + text.length).put(STRING).putInt(text.length).put(text);
      } else if (value.isTuple()) {
        values(TUPLE, value.toTuple(), depth);
      } else if (value.isDictStringKey()) {
        values(DICT, keysAndValues(value.toDictStringKey()), depth);
      } else if (value.isDictLongKey()) {
        values(DICT, keysAndValues(value.toDictLongKey()), depth);
      } else {
        values(LIST, value.toList(), depth);
      }
    }

    private void values(byte tag, IValue[] values, int depth) {
      room(5).put(tag).putInt(values.length);
      for (IValue value : values) value(value, depth + 1);
    }

    private void tensor(Tensor tensor) {
      long[] shape = tensor.shape();
      room(8 + 8 * shape.length)
          .put(TENSOR)
          .put((byte) tensor.dtype().ordinal())
          .put((byte) tensor.memoryFormat().ordinal())
          .put((byte) (tensor.buffer().isReadOnly() ? 0 : 1))
          .putInt(shape.length);
      for (long size : shape) description.putLong(size);
      parts.add(tensor.buffer());
    }

    private static IValue[] keysAndValues(Map<?, IValue> dict) {
      List<IValue> values = new ArrayList<>();
      for (Map.Entry<?, IValue> entry : dict.entrySet()) {
        Object key = Checks.required(entry.getKey(), "a key");
        values.add(key instanceof Long ? IValue.from((Long) key) : IValue.from((String) key));
        values.add(entry.getValue());
      }
      return values.toArray(new IValue[0]);
    }
  }

  private static final class Reader {
    private final Object[] parts;
    private final ByteBuffer description;
    private int nextBuffer = 1;

    Reader(Object[] message) {
      parts = message;
      description = ByteBuffer.wrap((byte[]) message[0]).order(ByteOrder.nativeOrder());
    }

    IValue value() {
      byte tag = description.get();
      switch (tag) {
        case NONE: return IValue.optionalNull();
        case TENSOR: return IValue.from(tensor());
        case BOOL: return IValue.from(description.get() != 0);
        case LONG: return IValue.from(description.getLong());
        case DOUBLE: return IValue.from(description.getDouble());
        case STRING: return IValue.from(string());
        case TUPLE: return IValue.tupleFrom(values());
        case LIST: return IValue.narrowestList(values());
        case DICT: return dict(values());
        default:
          throw new IllegalStateException(
              "expected libtaper.so from these classes' version, got the tag " + tag);
      }
    }

    private IValue[] values() {
      IValue[] values = new IValue[description.getInt()];
      for (int i = 0; i < values.length; i++) values[i] = value();
      return values;
    }

    private String string() {
      byte[] text = new byte[description.getInt()];
      description.get(text);
      return new String(text, UTF_8);
    }

    private Tensor tensor() {
      DType dtype = DType.values()[description.get()];
      MemoryFormat format = MemoryFormat.values()[description.get()];
      description.get(); // a result may always be written
      long[] shape = new long[description.getInt()];
      for (int i = 0; i < shape.length; i++) shape[i] = description.getLong();
      return Tensor.fromBytes((ByteBuffer) parts[nextBuffer++], dtype, shape, format);
    }

    private static IValue dict(IValue[] keysAndValues) {
      if (keysAndValues.length == 0)
        return IValue.emptyDict();
      Map<String, IValue> byString = new LinkedHashMap<>();
      Map<Long, IValue> byLong = new LinkedHashMap<>();
      for (int i = 0; i < keysAndValues.length; i += 2) {
        IValue key = keysAndValues[i];
        if (key.isString() && byLong.isEmpty()) {
          byString.put(key.toStr(), keysAndValues[i + 1]);
        } else if (key.isLong() && byString.isEmpty()) {
          byLong.put(key.toLong(), keysAndValues[i + 1]);
        } else {
          throw Checks.refusal("a result whose keys are all str or all int", key.typeName());
        }
      }
      return byLong.isEmpty() ? IValue.dictStringKeyFrom(byString) : IValue.dictLongKeyFrom(byLong);
    }
  }
}
