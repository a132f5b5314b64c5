// Uses org.pytorch as an app does. It runs in the folder tests/, where its models are.
import java.io.DataInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.FloatBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.pytorch.DType;
import org.pytorch.Device;
import org.pytorch.IValue;
import org.pytorch.LiteModuleLoader;
import org.pytorch.LitePyTorchAndroid;
import org.pytorch.MemoryFormat;
import org.pytorch.Module;
import org.pytorch.PyTorchAndroid;
import org.pytorch.Tensor;

public final class JavaTest {
  private static final String VALUES = "bindings/values.ptl";
  private static final String TALLY = "formats/tally.pt";
  private static final String MOBILE = "python/fixtures/pytorch-1.13.ptl";
  private static final String TEXT = "a\0\u00e9\ud83d\ude00";
  private static final long[] PAIR = {2};
  private static final int THREADS = 4;

  private static final Module values = LiteModuleLoader.load(VALUES);
  private static final ExecutorService pool = Executors.newFixedThreadPool(THREADS);

  public static void main(String[] arguments) throws Exception {
    try {
      PyTorchAndroid.setNumThreads(2);
      matchesPyTorch();
      runsAnExportedModel();
      readsExtraFiles();
      passesTensors();
      passesMemoryFormats();
      sharesBuffers();
      passesNumbersAndText();
      passesLists();
      passesDicts();
      passesLongLists();
      refusesBadTensors();
      refusesBadValues();
      reportsFailures();
      survivesDestroy();
      survivesDestroyDuringACall();
      takesCallsFromSeveralThreads();
    } finally {
      pool.shutdownNow();
    }
  }

  private static void matchesPyTorch() throws IOException {
    Tensor input = Tensor.fromBlob(recorded("in0"), new long[] {2, 2, 8, 6});
    IValue[] results = LiteModuleLoader.load(MOBILE).forward(IValue.from(input)).toTuple();
    same(2, results.length);
    for (int i = 0; i < results.length; i++) {
      float[] expected = recorded("out" + i);
      float[] got = floats(results[i]);
      same(expected.length, got.length);
      for (int j = 0; j < got.length; j++) {
        if (!(Math.abs(got[j] - expected[j]) < 1e-5))
          same(expected[j], got[j]);
      }
    }
  }

  private static void runsAnExportedModel() {
    Tensor pixels = Tensor.fromBlob(new float[] {1, 1, 1, 2, 2, 2}, new long[] {2, 3});
    IValue total = IValue.from(Tensor.fromBlob(new float[] {1, 2, 3, 4}, new long[] {2, 2}));
    IValue addend = IValue.from(Tensor.fromBlob(new float[] {1, 1, 1, 1}, new long[] {2, 2}));
    Module counter = Module.load("formats/counter.pt2");
    IValue[] results =
        counter.forward(IValue.from(pixels), IValue.tupleFrom(total, addend), IValue.from(2))
            .toTuple();
    same(new float[] {1, 2, 3, 8, 10, 12}, floats(results[0]));
    same(true, results[1].toList()[1].isNull());
    same(2L, results[2].toDictStringKey().get("step").toLong());
    same(new float[] {2, 3, 4, 5}, floats(total));
  }

  private static void readsExtraFiles() {
    Map<String, String> files = new HashMap<>();
    files.put("labels.txt", null);
    files.put("absent.txt", "old");
    LiteModuleLoader.load(TALLY, files, Device.CPU).destroy();
    same("cat\ndog", files.get("labels.txt"));
    same("", files.get("absent.txt"));
  }

  private static void passesTensors() {
    byte[] bytes = {-1, 2};
    same(bytes, echo(Tensor.fromBlob(bytes, PAIR)).getDataAsByteArray());
    same(bytes, echo(Tensor.fromBlobUnsigned(bytes, PAIR)).getDataAsUnsignedByteArray());
    int[] ints = {Integer.MIN_VALUE, 2};
    same(ints, echo(Tensor.fromBlob(ints, PAIR)).getDataAsIntArray());
    long[] longs = {Long.MAX_VALUE, 2};
    same(longs, echo(Tensor.fromBlob(longs, PAIR)).getDataAsLongArray());
    double[] doubles = {0.1, Double.NaN};
    same(doubles, echo(Tensor.fromBlob(doubles, PAIR)).getDataAsDoubleArray());
    Tensor number = echo(Tensor.fromBlob(new float[] {5}, new long[0]));
    same("Tensor([], dtype=torch.float32)", number.toString());
    same(DType.FLOAT32, number.dtype());
    same(new long[] {2, 0}, echo(Tensor.fromBlob(new int[0], new long[] {2, 0})).shape());
    same(false, values.runMethod("records", pair(1, 2)).toBool());
  }

  private static void passesMemoryFormats() {
    float[] interleaved = {1, 4, 2, 5, 3, 6};
    float[] planar = {1, 2, 3, 4, 5, 6};
    Tensor image =
        Tensor.fromBlob(interleaved, new long[] {1, 2, 1, 3}, MemoryFormat.CHANNELS_LAST);
    Tensor volume =
        Tensor.fromBlob(interleaved, new long[] {1, 2, 1, 1, 3}, MemoryFormat.CHANNELS_LAST_3D);
    same(planar, floats(values.runMethod("flattened", IValue.from(image))));
    same(planar, echo(volume).getDataAsFloatArray());
    same(MemoryFormat.CHANNELS_LAST, echo(image).memoryFormat());
    same(interleaved, echo(image).getDataAsFloatArray());
    IValue matrix = IValue.from(Tensor.fromBlob(planar, new long[] {2, 3}));
    same(interleaved, floats(values.runMethod("transposed", matrix)));
  }

  private static void sharesBuffers() {
    FloatBuffer buffer = Tensor.allocateFloatBuffer(2);
    IValue shared = IValue.from(Tensor.fromBlob(buffer, PAIR));
    buffer.put(1).put(2);
    values.runMethod("increment", shared);
    same(3f, buffer.get(1));
    values.runMethod("increment", IValue.from(Tensor.fromBlob(buffer.asReadOnlyBuffer(), PAIR)));
    same(3f, buffer.get(1));
    // What the model keeps is its own.
    values.runMethod("exchange", shared);
    buffer.put(0, 9);
    same(new float[] {2, 3}, floats(values.runMethod("exchange", shared)));
  }

  private static void passesNumbersAndText() {
    IValue[] results =
        values.runMethod("numbers", IValue.from(1L << 60), IValue.from(0.1), IValue.from(false))
            .toTuple();
    same((1L << 60) + 1, results[0].toLong());
    same(true, results[1].isNull());
    same(0.2, results[2].toDouble());
    same(true, results[3].toBool());
    same(true, echo(IValue.optionalNull()).isNull());
    same(true, values.runMethod("same_text", IValue.from(TEXT)).toBool());
    same(TEXT, echo(IValue.from(TEXT)).toStr());
  }

  private static void passesLists() {
    same(new boolean[] {true, false}, echo(IValue.listFrom(true, false)).toBoolList());
    same(new long[] {1, -2}, echo(IValue.listFrom(1L, -2L)).toLongList());
    same(new double[] {0.5, 2}, echo(IValue.listFrom(0.5, 2.0)).toDoubleList());
    IValue nested = echo(IValue.listFrom(IValue.listFrom(IValue.from(""))));
    same("", nested.toList()[0].toList()[0].toStr());
    IValue empty = echo(IValue.listFrom(new Tensor[0]));
    same(0, empty.toTensorList().length);
    same(0, echo(empty).toLongList().length);
  }

  private static void passesDicts() {
    Map<String, IValue> byName = new LinkedHashMap<>();
    byName.put("z", IValue.from(1));
    byName.put(TEXT, IValue.from(2));
    Map<String, IValue> got = echo(IValue.dictStringKeyFrom(byName)).toDictStringKey();
    same(new Object[] {"z", TEXT}, got.keySet().toArray());
    same(2L, got.get(TEXT).toLong());
    IValue byNumber = echo(IValue.dictLongKeyFrom(Collections.singletonMap(7L, pair(1, 2))));
    same(new float[] {1, 2}, floats(byNumber.toDictLongKey().get(7L)));
    same(0, echo(IValue.dictLongKeyFrom(new HashMap<>())).toDictLongKey().size());
  }

  // -Xcheck:jni warns of local references that pile up, and a warning fails the test.
  private static void passesLongLists() {
    Tensor[] tensors = new Tensor[2000];
    for (int i = 0; i < tensors.length; i++) tensors[i] = pair(i, 0).toTensor();
    same(1999f, echo(IValue.listFrom(tensors)).toTensorList()[1999].getDataAsFloatArray()[0]);
    Map<String, String> files = new HashMap<>();
    for (int i = 0; i < 2000; i++) files.put("file" + i, null);
    Module.load(TALLY, files, Device.CPU).destroy();
    same("", files.get("file1999"));
  }

  private static void refusesBadTensors() {
    float[] two = {1, 2};
    FloatBuffer swapped = ByteBuffer.allocateDirect(8).order(ByteOrder.BIG_ENDIAN).asFloatBuffer();
    refuses("3 elements for the shape [3], got 2", () -> Tensor.fromBlob(two, new long[] {3}));
    refuses("got [-1, -2]", () -> Tensor.fromBlob(two, new long[] {-1, -2}));
    refuses("fits in memory", () -> Tensor.fromBlob(new float[0], new long[] {1L << 62, 4}));
    refuses("a shape, got null", () -> Tensor.fromBlob(two, null));
    refuses("an array, got null", () -> Tensor.fromBlob((float[]) null, PAIR));
    refuses("a direct buffer", () -> Tensor.fromBlob(FloatBuffer.wrap(two), PAIR));
    refuses("native byte order", () -> Tensor.fromBlob(swapped, PAIR));
    refuses("4 dimensions", () -> Tensor.fromBlob(two, PAIR, MemoryFormat.CHANNELS_LAST));
    refuses("got 1073741824", () -> Tensor.allocateFloatBuffer(1 << 30));
    fails(IllegalStateException.class, "of int64, got", pair(1, 2).toTensor()::getDataAsLongArray);
  }

  private static void refusesBadValues() {
    refuses("only int in a list, got str", () -> IValue.listFrom(IValue.from(1), IValue.from("")));
    refuses("Tensor, got null", () -> IValue.from((Tensor) null));
    refuses("optionalNull", () -> values.forward((IValue) null));
    IValue[] itself = new IValue[1];
    itself[0] = IValue.tupleFrom(itself);
    refuses("nested", () -> echo(itself[0]));
    fails(IllegalStateException.class, "expected Tensor, got int", IValue.from(1)::toTensor);
  }

  private static void reportsFailures() {
    refuses("got 0", () -> LitePyTorchAndroid.setNumThreads(0));
    refuses("NUL", () -> Module.load(TALLY + "\0"));
    refuses("absent", () -> values.runMethod("absent"));
    refuses("got bool", () -> values.runMethod("positive", pair(1, 2)));
    fails(RuntimeException.class, "absent.ptl", () -> LiteModuleLoader.load("absent.ptl"));
    fails(RuntimeException.class, "Tensor", () -> values.forward(IValue.from("")));
    String emoji = TEXT.substring(3);
    fails(RuntimeException.class, emoji, () -> values.runMethod("refuse", IValue.from(emoji)));
  }

  private static void survivesDestroy() {
    Module module = Module.load(TALLY);
    IValue result = module.forward(pair(1, 1));
    module.destroy();
    module.destroy();
    fails(IllegalStateException.class, "destroyed", () -> module.forward(pair(1, 1)));
    System.gc();
    same(new float[] {3, 7}, floats(values.forward(result)));
  }

  private static void survivesDestroyDuringACall() throws Exception {
    Module module = Module.load(VALUES);
    FutureTask<IValue> call =
        new FutureTask<>(() -> module.runMethod("spin", pair(0, 1), IValue.from(100000)));
    Thread caller = new Thread(call);
    caller.start();
    while (!call.isDone() && !isInNativeCall(caller)) Thread.yield();
    module.destroy();
    same(new float[] {200000, 200001}, floats(call.get()));
    fails(IllegalStateException.class, "destroyed", () -> module.forward(pair(1, 1)));
  }

  // The model counts its calls, so a race would lose some.
  private static void takesCallsFromSeveralThreads() throws Exception {
    Module tally = Module.load(TALLY);
    List<Callable<Object>> callers = new ArrayList<>();
    for (int thread = 0; thread < THREADS; thread++) {
      float x = thread + 1;
      callers.add(Executors.callable(() -> {
        for (int i = 0; i < 250; i++) {
          same(new float[] {3 * x, 7 * x}, floats(tally.forward(pair(x, x))));
        }
      }));
    }
    for (Future<Object> caller : pool.invokeAll(callers)) caller.get();
    IValue report = tally.runMethod("report", IValue.from("calls"));
    same(250L * THREADS, report.toDictStringKey().get("calls").toLong());
  }

  private static boolean isInNativeCall(Thread thread) {
    StackTraceElement[] stack = thread.getStackTrace();
    return stack.length > 0 && stack[0].isNativeMethod()
        && stack[0].getClassName().startsWith("org.pytorch");
  }

  /** One of the arrays that PyTorch took and gave for the model MOBILE. */
  private static float[] recorded(String name) throws IOException {
    try (ZipFile arrays = new ZipFile(MOBILE + ".npz")) {
      ZipEntry entry = arrays.getEntry(name + ".npy");
      byte[] bytes = new byte[(int) entry.getSize()];
      new DataInputStream(arrays.getInputStream(entry)).readFully(bytes);
      ByteBuffer file = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
      int headerBytes = 10 + file.getShort(8);
      float[] elements = new float[(bytes.length - headerBytes) / 4];
      for (int i = 0; i < elements.length; i++) elements[i] = file.getFloat(headerBytes + 4 * i);
      return elements;
    }
  }

  private static IValue pair(float first, float second) {
    return IValue.from(Tensor.fromBlob(new float[] {first, second}, PAIR));
  }

  private static float[] floats(IValue value) {
    return value.toTensor().getDataAsFloatArray();
  }

  private static IValue echo(IValue value) {
    return values.runMethod("echo", value);
  }

  private static Tensor echo(Tensor tensor) {
    return values.forward(IValue.from(tensor)).toTensor();
  }

  private static void same(Object expected, Object got) {
    if (!Objects.deepEquals(expected, got)) {
      throw new AssertionError(
          "expected and got " + Arrays.deepToString(new Object[] {expected, got}));
    }
  }

  private static void refuses(String text, Runnable action) {
    fails(IllegalArgumentException.class, text, action);
  }

  private static void fails(Class<?> type, String text, Runnable action) {
    try {
      action.run();
    } catch (RuntimeException error) {
      if (error.getClass() == type && error.getMessage().contains(text))
        return;
      throw new AssertionError("expected " + type + " with \"" + text + "\", got " + error, error);
    }
    throw new AssertionError("expected " + type + " with \"" + text + "\", got no exception");
  }
}
