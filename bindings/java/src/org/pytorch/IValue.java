// Any value that a model takes or gives.
package org.pytorch;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Each {@code to} method throws IllegalStateException for a value of another type. Arrays and maps
 * are shared with the caller.
 */
public class IValue {
  private enum Type {
    NONE("None"),
    TENSOR("Tensor"),
    BOOL("bool"),
    LONG("int"),
    DOUBLE("float"),
    STRING("str"),
    TUPLE("Tuple"),
    BOOL_LIST("List[bool]"),
    LONG_LIST("List[int]"),
    DOUBLE_LIST("List[float]"),
    TENSOR_LIST("List[Tensor]"),
    LIST("List"),
    STRING_DICT("Dict[str, ...]"),
    LONG_DICT("Dict[int, ...]"),
    // A result's type comes from its elements, so without any it passes for each list or dict.
    EMPTY_LIST("an empty List"),
    EMPTY_DICT("an empty Dict");

    final String text;

    Type(String text) {
      this.text = text;
    }
  }

  private final Type type;
  private final Object content;

  private IValue(Type type, Object content) {
    if (content == null && type != Type.NONE)
      throw Checks.refusal(type.text, null);
    this.type = type;
    this.content = content;
  }

  public static IValue optionalNull() {
    return new IValue(Type.NONE, null);
  }

  public static IValue from(Tensor value) {
    return new IValue(Type.TENSOR, value);
  }

  public static IValue from(boolean value) {
    return new IValue(Type.BOOL, value);
  }

  public static IValue from(long value) {
    return new IValue(Type.LONG, value);
  }

  public static IValue from(double value) {
    return new IValue(Type.DOUBLE, value);
  }

  public static IValue from(String value) {
    return new IValue(Type.STRING, value);
  }

  public static IValue listFrom(boolean... list) {
    return new IValue(Type.BOOL_LIST, list);
  }

  public static IValue listFrom(long... list) {
    return new IValue(Type.LONG_LIST, list);
  }

  public static IValue listFrom(double... list) {
    return new IValue(Type.DOUBLE_LIST, list);
  }

  public static IValue listFrom(Tensor... list) {
    return new IValue(Type.TENSOR_LIST, list);
  }

  /** The elements must be of one type. */
  public static IValue listFrom(IValue... list) {
    for (IValue element : Checks.required(list, "a list")) {
      Checks.required(element, "an IValue");
      if (!element.is(list[0].type) && !list[0].is(element.type)) {
        throw Checks.refusal("only " + list[0].typeName() + " in a list", element.typeName());
      }
    }
    return new IValue(Type.LIST, list);
  }

  public static IValue tupleFrom(IValue... elements) {
    return new IValue(Type.TUPLE, elements);
  }

  public static IValue dictStringKeyFrom(Map<String, IValue> map) {
    return new IValue(Type.STRING_DICT, map);
  }

  public static IValue dictLongKeyFrom(Map<Long, IValue> map) {
    return new IValue(Type.LONG_DICT, map);
  }

  public boolean isNull() {
    return is(Type.NONE);
  }

  public boolean isTensor() {
    return is(Type.TENSOR);
  }

  public boolean isBool() {
    return is(Type.BOOL);
  }

  public boolean isLong() {
    return is(Type.LONG);
  }

  public boolean isDouble() {
    return is(Type.DOUBLE);
  }

  public boolean isString() {
    return is(Type.STRING);
  }

  public boolean isTuple() {
    return is(Type.TUPLE);
  }

  public boolean isBoolList() {
    return is(Type.BOOL_LIST);
  }

  public boolean isLongList() {
    return is(Type.LONG_LIST);
  }

  public boolean isDoubleList() {
    return is(Type.DOUBLE_LIST);
  }

  public boolean isTensorList() {
    return is(Type.TENSOR_LIST);
  }

  public boolean isList() {
    return is(Type.LIST);
  }

  public boolean isDictStringKey() {
    return is(Type.STRING_DICT);
  }

  public boolean isDictLongKey() {
    return is(Type.LONG_DICT);
  }

  public Tensor toTensor() {
    return (Tensor) as(Type.TENSOR);
  }

  public boolean toBool() {
    return (Boolean) as(Type.BOOL);
  }

  public long toLong() {
    return (Long) as(Type.LONG);
  }

  public double toDouble() {
    return (Double) as(Type.DOUBLE);
  }

  public String toStr() {
    return (String) as(Type.STRING);
  }

  public IValue[] toTuple() {
    return (IValue[]) as(Type.TUPLE);
  }

  public boolean[] toBoolList() {
    return type == Type.EMPTY_LIST ? new boolean[0] : (boolean[]) as(Type.BOOL_LIST);
  }

  public long[] toLongList() {
    return type == Type.EMPTY_LIST ? new long[0] : (long[]) as(Type.LONG_LIST);
  }

  public double[] toDoubleList() {
    return type == Type.EMPTY_LIST ? new double[0] : (double[]) as(Type.DOUBLE_LIST);
  }

  public Tensor[] toTensorList() {
    return type == Type.EMPTY_LIST ? new Tensor[0] : (Tensor[]) as(Type.TENSOR_LIST);
  }

  /** Takes any list, since a List[Optional[Tensor]] with no None in it comes as a List[Tensor]. */
  public IValue[] toList() {
    List<IValue> elements = new ArrayList<>();
    switch (type) {
      case BOOL_LIST:
        for (boolean element : toBoolList()) elements.add(from(element));
        break;
      case LONG_LIST:
        for (long element : toLongList()) elements.add(from(element));
        break;
      case DOUBLE_LIST:
        for (double element : toDoubleList()) elements.add(from(element));
        break;
      case TENSOR_LIST:
        for (Tensor element : toTensorList()) elements.add(from(element));
        break;
      default: return (IValue[]) as(Type.LIST);
    }
    return elements.toArray(new IValue[0]);
  }

  @SuppressWarnings("unchecked")
  public Map<String, IValue> toDictStringKey() {
    return (Map<String, IValue>) as(Type.STRING_DICT);
  }

  @SuppressWarnings("unchecked")
  public Map<Long, IValue> toDictLongKey() {
    return (Map<Long, IValue>) as(Type.LONG_DICT);
  }

  static IValue emptyDict() {
    return new IValue(Type.EMPTY_DICT, new LinkedHashMap<Object, IValue>());
  }

  /** A list of numbers or tensors if all the elements allow, and else a general one. */
  static IValue narrowestList(IValue[] elements) {
    int count = elements.length;
    if (count == 0)
      return new IValue(Type.EMPTY_LIST, elements);
    for (IValue element : elements) {
      if (element.type != elements[0].type)
        return new IValue(Type.LIST, elements);
    }
    switch (elements[0].type) {
      case BOOL:
        boolean[] bools = new boolean[count];
        for (int i = 0; i < count; i++) bools[i] = elements[i].toBool();
        return listFrom(bools);
      case LONG:
        long[] longs = new long[count];
        for (int i = 0; i < count; i++) longs[i] = elements[i].toLong();
        return listFrom(longs);
      case DOUBLE:
        double[] doubles = new double[count];
        for (int i = 0; i < count; i++) doubles[i] = elements[i].toDouble();
        return listFrom(doubles);
      case TENSOR:
        Tensor[] tensors = new Tensor[count];
        for (int i = 0; i < count; i++) tensors[i] = elements[i].toTensor();
        return listFrom(tensors);
      default: return new IValue(Type.LIST, elements);
    }
  }

  String typeName() {
    return type.text;
  }

  private boolean is(Type expected) {
    switch (expected) {
      case BOOL_LIST:
      case LONG_LIST:
      case DOUBLE_LIST:
      case TENSOR_LIST:
      case LIST: return type == expected || type == Type.EMPTY_LIST;
      case STRING_DICT:
      case LONG_DICT: return type == expected || type == Type.EMPTY_DICT;
      default: return type == expected;
    }
  }

  private Object as(Type expected) {
    if (!is(expected)) {
      throw new IllegalStateException("expected " + expected.text + ", got " + type.text);
    }
    return content;
  }
}
