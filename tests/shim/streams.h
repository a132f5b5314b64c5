// Streams that do their work as late as they may, so that a missing wait shows. Any thread may call
// these functions.
#pragma once

#include <functional>
#include <vector>

#include "exports.h"

namespace taper::shim {

struct Stream;
using Work = std::function<void()>;
using Graph = std::vector<Work>;

struct Event {
  Stream* stream = nullptr;
  size_t count = 0;  // of the stream's work that comes before it
};

// Whether this thread has made a device current. Work is refused without one.
extern thread_local int context_depth;

Stream* new_stream();
Status enqueue(Stream* stream, Work work);
Status finish(Stream* stream);
void finish_all();

Status record(Event& event, Stream* stream);
Status follow(Stream* stream, const Event& event);

Status begin_capture(Stream* stream);
// Null if the stream was not capturing.
Graph* end_capture(Stream* stream);

}  // namespace taper::shim
