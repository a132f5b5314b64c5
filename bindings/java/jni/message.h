// How values cross between Java and C++. Message.java is the other side, and gives the format.
#pragma once

#include <jni.h>

#include <vector>

#include "taper/ivalue.h"

namespace taper::java {

// The arguments of a call. Tensors are copied, because a model may keep one after Java has
// collected its buffer.
class Arguments {
 public:
  Arguments(JNIEnv* env, jobjectArray message, Device device);

  const std::vector<IValue>& values() const { return values_; }

  // Lets Java see what the model wrote to its inputs, unless their buffers are read-only.
  void write_back() const;

 private:
  struct Writable {
    Tensor tensor;
    int64_t version;
    MemoryFormat format;
    void* buffer;
  };

  std::string_view take(size_t bytes);
  template <class T>
  T read();
  IValue read_value();
  std::vector<IValue> read_values();
  IValue read_dict();
  Tensor read_tensor();

  JNIEnv* env_;
  jobjectArray message_;
  Device device_;
  std::string description_;
  size_t position_ = 0;
  jsize next_buffer_ = 1;
  std::vector<Writable> writables_;
  std::vector<IValue> values_;
};

// Java owns all of the message, so it outlasts the model.
jobjectArray new_message(JNIEnv* env, const IValue& result);

}  // namespace taper::java
