// The native methods of NativeModel.java, which keeps a model alive while they use it.
#include <new>

#include "java.h"
#include "message.h"
#include "taper/module.h"
#include "taper/runtime.h"

namespace taper::java {
namespace {

// ThrowNew would take the text for JNI's own encoding.
void throw_in_java(JNIEnv* env, const char* class_name, const char* text) noexcept {
  try {
    const Local<jclass> string_class(env, env->FindClass("java/lang/String"));
    jmethodID decode = env->GetMethodID(string_class.get(), "<init>", "([BLjava/lang/String;)V");
    check_pending(env);
    const Local<jbyteArray> bytes(env, new_byte_array(env, text));
    const Local<jstring> charset(env, env->NewStringUTF("UTF-8"));
    const Local<jstring> message(
        env, env->NewObject(string_class.get(), decode, bytes.get(), charset.get()));

    const Local<jclass> error_class(env, env->FindClass(class_name));
    jmethodID construct = env->GetMethodID(error_class.get(), "<init>", "(Ljava/lang/String;)V");
    check_pending(env);
    const Local<jthrowable> error(env, env->NewObject(error_class.get(), construct, message.get()));
    env->Throw(error.get());
  } catch (...) {  // NOLINT(bugprone-empty-catch): Java has an OutOfMemoryError to throw instead
  }
}

// Turns each C++ exception into one of Java, which then ignores the result.
template <class Body>
auto guarded(JNIEnv* env, const Body& body) noexcept -> decltype(body()) {
  try {
    return body();
  } catch (const PendingException&) {  // NOLINT(bugprone-empty-catch): Java will throw it
  } catch (const IllegalArgument& error) {
    throw_in_java(env, "java/lang/IllegalArgumentException", error.what());
  } catch (const std::bad_alloc&) {
    throw_in_java(env, "java/lang/OutOfMemoryError", "taper could not allocate native memory");
  } catch (const std::exception& error) {
    throw_in_java(env, "java/lang/RuntimeException", error.what());
  } catch (...) {
    throw_in_java(env, "java/lang/RuntimeException", "an op threw what is no std::exception");
  }
  return decltype(body())();
}

jit::Module* module_at(jlong handle) {
  return reinterpret_cast<jit::Module*>(handle);  // NOLINT(performance-no-int-to-ptr)
}

jit::Module load_with_files(JNIEnv* env, const std::string& path, Device device,
                            jobjectArray files) {
  std::vector<std::string> names(env->GetArrayLength(files));
  jit::ExtraFilesMap contents;
  jsize next = 0;
  for (std::string& name : names) {
    name = bytes_of(env, Local<jbyteArray>(env, env->GetObjectArrayElement(files, next++)).get());
    contents[name] = "";
  }
  jit::Module module = jit::load(path, device, contents);
  next = 0;
  for (const std::string& name : names) {
    const Local<jbyteArray> content(env, new_byte_array(env, contents[name]));
    set_element(env, files, next++, content.get());
  }
  return module;
}

jit::Method method_of(const jit::Module& module, const std::string& name) {
  try {
    return module.get_method(name);
  } catch (const std::runtime_error& error) {
    throw IllegalArgument(error.what());
  }
}

}  // namespace

extern "C" {

JNIEXPORT jlong JNICALL Java_org_pytorch_NativeModel_load(JNIEnv* env, jclass /*type*/,
                                                          jbyteArray path, jboolean on_vulkan,
                                                          jobjectArray files) {
  return guarded(env, [&] {
    const Device device = on_vulkan ? kVulkan : kCPU;
    return reinterpret_cast<jlong>(
        new jit::Module(load_with_files(env, bytes_of(env, path), device, files)));
  });
}

JNIEXPORT jobjectArray JNICALL Java_org_pytorch_NativeModel_run(JNIEnv* env, jclass /*type*/,
                                                                jlong handle, jbyteArray name,
                                                                jobjectArray message) {
  return guarded(env, [&] {
    const NoGradGuard no_grad;
    const jit::Module& module = *module_at(handle);
    const jit::Method method = method_of(module, bytes_of(env, name));
    const Arguments arguments(env, message, module.device());
    const IValue result = method(arguments.values());
    arguments.write_back();
    return new_message(env, result);
  });
}

JNIEXPORT void JNICALL Java_org_pytorch_NativeModel_free(JNIEnv* /*env*/, jclass /*type*/,
                                                         jlong handle) {
  delete module_at(handle);
}

JNIEXPORT void JNICALL Java_org_pytorch_NativeModel_setNumThreads(JNIEnv* env, jclass /*type*/,
                                                                  jint threads) {
  guarded(env, [&] { set_num_threads(threads); });
}

}  // extern "C"

}  // namespace taper::java
