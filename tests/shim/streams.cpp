#include "streams.h"

#include <deque>
#include <list>
#include <memory>
#include <mutex>

namespace taper::shim {

struct Stream {
  std::deque<Work> pending;
  size_t done = 0;
  std::unique_ptr<Graph> capture;
};

thread_local int context_depth = 0;

namespace {

// Work runs under it, on whichever thread waits.
std::mutex mutex;
std::list<Stream>& streams = *new std::list<Stream>;

void run_until(const Event& event) {
  while (event.stream != nullptr && event.stream->done < event.count) {
    event.stream->pending.front()();
    event.stream->pending.pop_front();
    ++event.stream->done;
  }
}

Event end_of(Stream& stream) { return {&stream, stream.done + stream.pending.size()}; }

}  // namespace

Stream* new_stream() {
  const std::lock_guard lock(mutex);
  return &streams.emplace_back();
}

Status enqueue(Stream* stream, Work work) {
  if (context_depth == 0) return kInvalidContext;
  const std::lock_guard lock(mutex);
  if (stream->capture) {
    stream->capture->push_back(std::move(work));
  } else {
    stream->pending.push_back(std::move(work));
  }
  return kSuccess;
}

Status finish(Stream* stream) {
  const std::lock_guard lock(mutex);
  if (stream->capture) return kNotWhileCapturing;
  run_until(end_of(*stream));
  return kSuccess;
}

void finish_all() {
  const std::lock_guard lock(mutex);
  for (Stream& stream : streams) run_until(end_of(stream));
}

Status record(Event& event, Stream* stream) {
  const std::lock_guard lock(mutex);
  if (stream->capture) return kNotWhileCapturing;
  event = end_of(*stream);
  return kSuccess;
}

Status follow(Stream* stream, const Event& event) {
  return enqueue(stream, [event] { run_until(event); });
}

Status begin_capture(Stream* stream) {
  const std::lock_guard lock(mutex);
  if (stream->capture) return kIllegalState;
  stream->capture = std::make_unique<Graph>();
  return kSuccess;
}

Graph* end_capture(Stream* stream) {
  const std::lock_guard lock(mutex);
  return stream->capture.release();
}

}  // namespace taper::shim
