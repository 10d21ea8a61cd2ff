// Streams, events, capture and graphs.
//
// Work runs as late as the rules allow: only when something waits for it. A missing
// synchronisation therefore gives wrong results every time rather than now and then.
#include <chrono>
#include <deque>
#include <map>
#include <ranges>
#include <set>
#include <thread>

#include "options.hpp"
#include "runtime.hpp"

using namespace ptxsim;

// A graph is the captured work, replayed in order.
struct CUgraph_st {
  std::vector<Work> nodes;
};

struct CUgraphExec_st : CUgraph_st {};

namespace ptxsim {

constexpr size_t kMaxQueued = 1024;

using Clock = std::chrono::steady_clock;
using Stream = CUstream_st;

// The first `count` tasks ever queued on a stream.
struct Mark {
  std::shared_ptr<Stream> stream;
  u64 count = 0;
};

struct Capture {
  CUgraph_st graph;
  Stream* origin;
  cudaStreamCaptureMode mode;
  u64 id;
  std::thread::id thread = std::this_thread::get_id();
  bool active = true, invalid = false;
};

// A position in a capture: the nodes that it comes after.
struct CapturePoint {
  std::shared_ptr<Capture> capture;
  std::set<size_t> after;

  [[nodiscard]] bool active() const { return capture && capture->active; }
};

}  // namespace ptxsim

struct CUstream_st : std::enable_shared_from_this<Stream> {
  struct Task {
    std::vector<Mark> waits;
    Work work;
  };

  unsigned flags = 0;
  u64 id = 0, finished = 0;
  bool destroyed = false;
  std::deque<Task> tasks;
  CapturePoint point;

  Mark end() { return {shared_from_this(), finished + tasks.size()}; }
  bool blocking() const { return (flags & cudaStreamNonBlocking) == 0; }
};

struct CUevent_st {
  unsigned flags;
  Mark mark;
  CapturePoint point;
  std::shared_ptr<Clock::time_point> time;
};

namespace {

u64 nextId = 1;
thread_local cudaStreamCaptureMode threadMode = cudaStreamCaptureModeGlobal;

std::vector<std::shared_ptr<Stream>>& streams() {
  static auto& all = *new std::vector{std::make_shared<Stream>()};  // the legacy stream comes first
  return all;
}

Stream& legacy() { return *streams().front(); }

Stream* createStream(unsigned flags) {
  std::erase_if(streams(), [](const auto& s) { return s->destroyed && s->tasks.empty(); });
  Stream& stream = *streams().emplace_back(std::make_shared<Stream>());
  stream.flags = flags;
  stream.id = nextId++;
  return &stream;
}

Stream& lookUp(cudaStream_t handle) {
  if (handle == nullptr || handle == cudaStreamLegacy) return legacy();
  if (handle == cudaStreamPerThread) {
    thread_local Stream* own = createStream(0);
    return *own;
  }
  const bool known = std::ranges::any_of(
      streams(), [&](const auto& s) { return s.get() == handle && !s->destroyed; });
  require(known, cudaErrorInvalidResourceHandle);
  return *handle;
}

void reach(const Mark& mark) {
  for (Stream* stream = mark.stream.get(); (stream != nullptr) && stream->finished < mark.count;) {
    for (const Mark& wait : stream->tasks.front().waits) reach(wait);
    const Work work = std::move(stream->tasks.front().work);
    stream->tasks.pop_front();
    ++stream->finished;
    try {
      if (work && stickyError == 0) work();
    } catch (const Fault& fault) {
      stickyError = report(fault);
    }
  }
}

[[noreturn]] void invalidate(Capture& capture, cudaError_t error) {
  capture.invalid = true;
  throw error;
}

// The legacy stream and the blocking streams wait for each other.
Mark push(Stream& stream, Work work, Mark wait = {}) {
  std::vector<Mark> waits{std::move(wait)};
  for (const auto& other : streams()) {
    if (other.get() == &stream || !other->blocking() || !stream.blocking()) continue;
    if (&stream == &legacy() && other->point.active())
      invalidate(*other->point.capture, cudaErrorStreamCaptureImplicit);
    if ((&stream == &legacy() || other.get() == &legacy()) && !other->tasks.empty())
      waits.push_back(other->end());
  }
  stream.tasks.push_back({std::move(waits), std::move(work)});
  const Mark mark = stream.end();
  if (options().synchronous || stream.tasks.size() > kMaxQueued) reach(mark);
  return mark;
}

CUevent_st& lookUp(cudaEvent_t event) {
  require(event != nullptr, cudaErrorInvalidResourceHandle);
  return *event;
}

void waitFor(const CUevent_st& event) {
  if (event.point.active()) invalidate(*event.point.capture, cudaErrorCapturedEvent);
  reach(event.mark);
  trimPools();
}

}  // namespace

void ptxsim::enqueue(cudaStream_t handle, Work work) {
  Stream& stream = lookUp(handle);
  if (!stream.point.active()) {
    push(stream, std::move(work));
    return;
  }
  Capture& capture = *stream.point.capture;
  require(!capture.invalid, cudaErrorStreamCaptureInvalidated);
  stream.point.after.insert(capture.graph.nodes.size());
  capture.graph.nodes.push_back(std::move(work));
}

void ptxsim::synchronize(cudaStream_t handle) {
  Stream& stream = lookUp(handle);
  if (stream.point.active()) invalidate(*stream.point.capture, cudaErrorStreamCaptureUnsupported);
  reach(push(stream, nullptr));
  trimPools();
}

// Newest stream first, which exposes consumers that forgot to wait for an older producer.
void ptxsim::finishAllWork() {
  const auto all = streams();
  for (const auto& it : std::ranges::reverse_view(all)) reach(it->end());
  trimPools();
}

bool ptxsim::isCapturing(cudaStream_t handle) { return lookUp(handle).point.active(); }

void ptxsim::requireNoCapture() {
  for (const auto& stream : streams()) {
    if (!stream->point.active() || threadMode == cudaStreamCaptureModeRelaxed) continue;
    Capture& capture = *stream->point.capture;
    const bool forbids = capture.thread == std::this_thread::get_id()
                             ? capture.mode != cudaStreamCaptureModeRelaxed
                             : capture.mode == cudaStreamCaptureModeGlobal &&
                                   threadMode == cudaStreamCaptureModeGlobal;
    if (forbids) invalidate(capture, cudaErrorStreamCaptureUnsupported);
  }
}

cudaError_t cudaDeviceSynchronize() {
  return api([] {
    for (const auto& stream : streams())
      if (stream->point.active())
        invalidate(*stream->point.capture, cudaErrorStreamCaptureUnsupported);
    finishAllWork();
  });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return api([&] {
    require(stream && flags <= cudaStreamNonBlocking);
    *stream = createStream(flags);
  });
}

cudaError_t cudaStreamCreate(cudaStream_t* stream) { return cudaStreamCreateWithFlags(stream, 0); }
cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int) {
  return cudaStreamCreateWithFlags(stream, flags);
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return api([&] {
    require(&lookUp(stream) == stream, cudaErrorInvalidResourceHandle);
    stream->destroyed = true;
    stream->point = {};
  });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return api([&] { synchronize(stream); });
}

cudaError_t cudaStreamQuery(cudaStream_t stream) { return cudaStreamSynchronize(stream); }

cudaError_t cudaStreamGetFlags(cudaStream_t stream, unsigned* flags) {
  return query([&] { *flags = lookUp(stream).flags; });
}

cudaError_t cudaStreamGetId(cudaStream_t stream, unsigned long long* id) {
  return query([&] { *id = lookUp(stream).id; });
}

cudaError_t cudaStreamGetDevice(cudaStream_t stream, int* device) {
  return query([&] { lookUp(stream), *device = 0; });
}

cudaError_t cudaStreamGetPriority(cudaStream_t stream, int* priority) {
  return query([&] { lookUp(stream), *priority = 0; });
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* data) {
  return api([&] { enqueue(stream, [=] { function(data); }); });
}

cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t callback, void* data,
                                  unsigned) {
  return api([&] {
    if (isCapturing(stream))
      invalidate(*lookUp(stream).point.capture, cudaErrorStreamCaptureUnsupported);
    enqueue(stream, [=] { callback(stream, cudaSuccess, data); });
  });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t handle, cudaEvent_t event, unsigned) {
  return api([&] {
    Stream& stream = lookUp(handle);
    const CapturePoint& point = lookUp(event).point;
    if (point.active()) {
      if (&stream == &legacy()) invalidate(*point.capture, cudaErrorStreamCaptureImplicit);
      if (!stream.point.active()) stream.point = point;
      if (stream.point.capture != point.capture)
        invalidate(*point.capture, cudaErrorStreamCaptureMerge);
      stream.point.after.insert(point.after.begin(), point.after.end());
    } else if (!stream.point.active()) {
      push(stream, nullptr, event->mark);
    } else if (event->mark.stream) {
      invalidate(*stream.point.capture, cudaErrorStreamCaptureIsolation);
    }
  });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  return api([&] {
    require(event);
    *event = new CUevent_st{flags};
  });
}

cudaError_t cudaEventCreate(cudaEvent_t* event) { return cudaEventCreateWithFlags(event, 0); }

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return api([&] { delete &lookUp(event); });
}

cudaError_t cudaEventRecord(cudaEvent_t handle, cudaStream_t on) {
  return api([&] {
    CUevent_st& event = lookUp(handle);
    Stream& stream = lookUp(on);
    event = {event.flags};
    if (stream.point.active()) {
      event.point = stream.point;
    } else {
      event.time = std::make_shared<Clock::time_point>();
      event.mark = push(stream, [time = event.time] { *time = Clock::now(); });
    }
  });
}

cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned) {
  return cudaEventRecord(event, stream);
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return api([&] { waitFor(lookUp(event)); });
}

cudaError_t cudaEventQuery(cudaEvent_t event) { return cudaEventSynchronize(event); }

// The time that the simulation took, which says nothing about hardware.
cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  return api([&] {
    for (cudaEvent_t event : {start, end}) {
      require(lookUp(event).time && !(event->flags & cudaEventDisableTiming),
              cudaErrorInvalidResourceHandle);
      waitFor(*event);
    }
    *milliseconds = std::chrono::duration<float, std::milli>(*end->time - *start->time).count();
  });
}

cudaError_t cudaStreamBeginCapture(cudaStream_t handle, cudaStreamCaptureMode mode) {
  return api([&] {
    Stream& stream = lookUp(handle);
    require(&stream != &legacy(), cudaErrorStreamCaptureUnsupported);
    require(!stream.point.active(), cudaErrorIllegalState);
    stream.point = {std::make_shared<Capture>(Capture{{}, &stream, mode, nextId++})};
  });
}

cudaError_t cudaStreamEndCapture(cudaStream_t handle, cudaGraph_t* graph) {
  return api([&] {
    Stream& stream = lookUp(handle);
    require(graph);
    *graph = nullptr;
    require(stream.point.active(), cudaErrorIllegalState);
    Capture& capture = *stream.point.capture;
    if (capture.origin != &stream) invalidate(capture, cudaErrorStreamCaptureUnmatched);
    capture.active = false;
    CUgraph_st recorded = std::move(capture.graph);
    require(!capture.invalid, cudaErrorStreamCaptureInvalidated);
    require(stream.point.after.size() == recorded.nodes.size(), cudaErrorStreamCaptureUnjoined);
    *graph = new CUgraph_st(std::move(recorded));
  });
}

cudaError_t cudaStreamGetCaptureInfo(cudaStream_t stream, cudaStreamCaptureStatus* status,
                                     unsigned long long* id, cudaGraph_t* graph,
                                     const cudaGraphNode_t** dependencies,
                                     const cudaGraphEdgeData** edges, size_t* count) {
  return api([&] {
    const CapturePoint& point = lookUp(stream).point;
    require(status);
    *status = cudaStreamCaptureStatusNone;
    if (!point.active()) return;
    require(!dependencies && !edges && !count, cudaErrorNotSupported);
    *status =
        point.capture->invalid ? cudaStreamCaptureStatusInvalidated : cudaStreamCaptureStatusActive;
    if (id) *id = point.capture->id;
    if (graph) *graph = &point.capture->graph;
  });
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  return cudaStreamGetCaptureInfo(stream, status);
}

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode* mode) {
  return query([&] { std::swap(*mode, threadMode); });
}

// Only the count is meaningful: the node handles are null.
cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, size_t* count) {
  return api([&] {
    require(graph && count);
    if (nodes) std::fill_n(nodes, *count, nullptr);
    *count = nodes ? std::min(*count, graph->nodes.size()) : graph->nodes.size();
  });
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph,
                                 unsigned long long) {
  return api([&] {
    require(executable && graph);
    *executable = new CUgraphExec_st{*graph};
  });
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* executable, cudaGraph_t graph,
                                          unsigned long long flags) {
  return cudaGraphInstantiate(executable, graph, flags);
}

cudaError_t cudaGraphUpload(cudaGraphExec_t executable, cudaStream_t) {
  return api([&] { require(executable); });
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
  return api([&] {
    require(executable);
    for (const Work& node : executable->nodes) enqueue(stream, node);
  });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  return api([&] { require(graph), delete graph; });
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
  return api([&] { require(executable), delete executable; });
}

PTXSIM_ALIAS(cudaStreamSynchronize, _ptsz);
PTXSIM_ALIAS(cudaStreamQuery, _ptsz);
PTXSIM_ALIAS(cudaStreamGetFlags, _ptsz);
PTXSIM_ALIAS(cudaStreamGetId, _ptsz);
PTXSIM_ALIAS(cudaStreamGetDevice, _ptsz);
PTXSIM_ALIAS(cudaStreamGetPriority, _ptsz);
PTXSIM_ALIAS(cudaLaunchHostFunc, _ptsz);
PTXSIM_ALIAS(cudaStreamAddCallback, _ptsz);
PTXSIM_ALIAS(cudaStreamWaitEvent, _ptsz);
PTXSIM_ALIAS(cudaEventRecord, _ptsz);
PTXSIM_ALIAS(cudaEventRecordWithFlags, _ptsz);
PTXSIM_ALIAS(cudaStreamBeginCapture, _ptsz);
PTXSIM_ALIAS(cudaStreamEndCapture, _ptsz);
PTXSIM_ALIAS(cudaStreamGetCaptureInfo, _ptsz);
PTXSIM_ALIAS(cudaStreamIsCapturing, _ptsz);
PTXSIM_ALIAS(cudaGraphUpload, _ptsz);
PTXSIM_ALIAS(cudaGraphLaunch, _ptsz);
