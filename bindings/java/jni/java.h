// JNI's local references, byte arrays and exceptions, in C++'s terms.
#pragma once

#include <jni.h>

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

namespace taper::java {

// Unwinds to the entry point once Java has an exception pending.
struct PendingException {};

// It reaches Java as an IllegalArgumentException.
struct IllegalArgument : std::runtime_error {
  using std::runtime_error::runtime_error;
};

inline void check_pending(JNIEnv* env) {
  if (env->ExceptionCheck()) throw PendingException();
}

// Owns the local reference that a JNI call has just given, and throws if that call failed.
template <class T>
class Local {
 public:
  Local(JNIEnv* env, jobject reference) : env_(env), reference_(static_cast<T>(reference)) {
    check_pending(env);
  }
  Local(const Local&) = delete;
  Local& operator=(const Local&) = delete;
  ~Local() { env_->DeleteLocalRef(reference_); }

  T get() const { return reference_; }

 private:
  JNIEnv* env_;
  T reference_;
};

inline jsize checked_length(size_t length) {
  if (length > INT32_MAX) {
    throw IllegalArgument(
        "expected a result of under 2 GB, which is the most that Java holds in "
        "one piece, got " +
        std::to_string(length) + " bytes");
  }
  return static_cast<jsize>(length);
}

// Text travels as UTF-8 in byte arrays, since JNI's own encoding alters NUL and emoji.
inline std::string bytes_of(JNIEnv* env, jbyteArray array) {
  const jsize length = env->GetArrayLength(array);
  std::string bytes(length, '\0');
  env->GetByteArrayRegion(array, 0, length, reinterpret_cast<jbyte*>(bytes.data()));
  check_pending(env);
  return bytes;
}

// Gives a new local reference.
inline jbyteArray new_byte_array(JNIEnv* env, std::string_view bytes) {
  const jsize length = checked_length(bytes.size());
  jbyteArray array = env->NewByteArray(length);
  check_pending(env);
  env->SetByteArrayRegion(array, 0, length, reinterpret_cast<const jbyte*>(bytes.data()));
  return array;
}

inline void set_element(JNIEnv* env, jobjectArray array, jsize index, jobject element) {
  env->SetObjectArrayElement(array, index, element);
  check_pending(env);
}

}  // namespace taper::java
