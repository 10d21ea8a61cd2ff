// Allocation, copies and fills.
#include <deque>
#include <map>

#include "memory.hpp"
#include "options.hpp"
#include "runtime.hpp"

using namespace ptxsim;

// Only the accounts of a pool: it takes from the system what it lacks, and a wait gives back what
// is idle above the threshold.
struct CUmemPoolHandle_st {
  u64 releaseThreshold = 0, used = 0, reserved = 0, mostReserved = 0;
};

namespace {

// The default pool comes first. Pools outlast cudaDeviceReset.
auto& pools() {
  static auto& all = *new std::deque<CUmemPoolHandle_st>(1);
  return all;
}

cudaMemPool_t currentPool = nullptr;  // null for the default

// The pool of each live allocation that has one.
auto& poolAllocations() {
  static auto& live = *new std::map<u64, cudaMemPool_t>;
  return live;
}

void release(u64 base) {
  const Allocation* allocation = memory().find(base);
  if (auto entry = poolAllocations().extract(base); entry && allocation != nullptr)
    entry.mapped()->used -= allocation->size;
  memory().release(base);
}

void trim(CUmemPoolHandle_st& pool, u64 kept) {
  pool.reserved = std::max(pool.used, std::min(pool.reserved, kept));
}

// Releases an allocation once no graph or queued work refers to it.
struct GraphAllocation {
  u64 base;
  ~GraphAllocation() { memory().release(base); }
};

// Allocations made during a capture and not yet freed.
auto& graphAllocations() {
  static auto& live = *new std::map<u64, std::shared_ptr<GraphAllocation>>;
  return live;
}

void* allocate(size_t bytes, MemoryKind kind) {
  if (bytes == 0) return nullptr;
  const Allocation* allocation = memory().allocate(bytes, kind);
  if (allocation == nullptr) {
    finishAllWork();  // queued frees may make room
    allocation = memory().allocate(bytes, kind);
  }
  require(allocation != nullptr, cudaErrorMemoryAllocation);
  return reinterpret_cast<void*>(allocation->base);
}

cudaError_t allocateNow(void** out, size_t bytes, MemoryKind kind) {
  return api([&] {
    require(out);
    *out = nullptr;
    requireNoCapture();
    *out = allocate(bytes, kind);
  });
}

bool startsAllocation(const void* pointer, MemoryKind kind) {
  const Allocation* allocation = memory().find(u64(pointer));
  return allocation != nullptr && allocation->base == u64(pointer) && allocation->kind == kind &&
         !allocation->internal;
}

bool freeable(const void* pointer) {
  return startsAllocation(pointer, MemoryKind::Device) ||
         startsAllocation(pointer, MemoryKind::Managed);
}

void releaseNow(const void* pointer) {
  requireNoCapture();
  finishAllWork();
  if (graphAllocations().erase(u64(pointer)) == 0) release(u64(pointer));
}

// One end of a copy or fill: `height` rows, `pitch` bytes apart.
struct Area {
  u64 address, pitch, width, height;

  [[nodiscard]] u64 extent() const { return (height - 1) * pitch + width; }
  [[nodiscard]] bool onDevice() const { return memory().inArena(address); }
  [[nodiscard]] bool pageable() const { return !onDevice() && memory().find(address) == nullptr; }
  [[nodiscard]] u8* backing() const {
    return pageable() ? reinterpret_cast<u8*>(address) : memory().translate(address, extent());
  }

  void check(bool deviceSide) const {
    require(width <= pitch, cudaErrorInvalidPitchValue);
    require(backing() != nullptr && !(deviceSide && pageable()));
  }

  // Looks the memory up again, since it may have been freed while the work was queued.
  [[nodiscard]] u8* rows() const {
    if (u8* data = backing()) return data;
    throw Fault{FaultKind::IllegalAddress, format("queued copy or fill at 0x%lx: %s", address,
                                                  memory().explain(address).c_str())};
  }
};

void copyRows(u8* to, u64 toPitch, const u8* from, const Area& shape) {
  for (u64 row = 0; row < shape.height; ++row)
    std::memmove(to + row * toPitch, from + row * shape.pitch, shape.width);
}

void copy(Area to, Area from, cudaMemcpyKind kind, cudaStream_t stream, bool blocking) {
  require(unsigned(kind) <= cudaMemcpyDefault, cudaErrorInvalidMemcpyDirection);
  if (to.width == 0 || to.height == 0) return;
  to.check(kind == cudaMemcpyHostToDevice || kind == cudaMemcpyDeviceToDevice);
  from.check(kind == cudaMemcpyDeviceToHost || kind == cudaMemcpyDeviceToDevice);
  const bool captured = isCapturing(stream);
  const bool waits =
      !captured && (to.pageable() || (blocking && !(to.onDevice() && from.onDevice())));
  if (from.pageable() && !captured && !waits) {  // the caller may reuse its buffer at once
    enqueue(stream, [=, staged = std::vector<u8>(from.rows(), from.rows() + from.extent())] {
      copyRows(to.rows(), to.pitch, staged.data(), from);
    });
  } else {
    enqueue(stream, [=] { copyRows(to.rows(), to.pitch, from.rows(), from); });
  }
  if (waits) synchronize(stream);
}

void fill(Area area, int value, cudaStream_t stream, bool blocking) {
  if (area.width == 0 || area.height == 0) return;
  area.check(true);
  enqueue(stream, [=] {
    for (u64 row = 0; row < area.height; ++row)
      std::memset(area.rows() + row * area.pitch, value, area.width);
  });
  if (blocking && !area.onDevice()) synchronize(stream);
}

Area linear(const void* pointer, size_t bytes) { return {u64(pointer), bytes, bytes, 1}; }

Area symbolArea(const void* symbol, size_t offset, size_t bytes) {
  const Allocation& storage = symbolStorage(symbol);
  require(offset <= storage.size && bytes <= storage.size - offset);
  return {storage.base + offset, bytes, bytes, 1};
}

}  // namespace

void ptxsim::trimPools() {
  for (auto& pool : pools()) trim(pool, pool.releaseThreshold);
}

cudaError_t cudaMalloc(void** out, size_t bytes) {
  return allocateNow(out, bytes, MemoryKind::Device);
}
cudaError_t cudaMallocManaged(void** out, size_t bytes, unsigned) {
  return allocateNow(out, bytes, MemoryKind::Managed);
}
cudaError_t cudaMallocHost(void** out, size_t bytes) {
  return allocateNow(out, bytes, MemoryKind::Pinned);
}
cudaError_t cudaHostAlloc(void** out, size_t bytes, unsigned) {
  return allocateNow(out, bytes, MemoryKind::Pinned);
}

cudaError_t cudaMallocPitch(void** out, size_t* pitch, size_t width, size_t height) {
  *pitch = alignUp(width, 512);
  return cudaMalloc(out, *pitch * height);
}

cudaError_t cudaMallocFromPoolAsync(void** out, size_t bytes, cudaMemPool_t pool,
                                    cudaStream_t stream) {
  return api([&] {
    require(out && pool);
    *out = nullptr;
    const bool captured = isCapturing(stream);
    *out = allocate(bytes, MemoryKind::Device);
    if (!*out) return;
    if (!captured) {
      poolAllocations()[u64(*out)] = pool;
      pool->used += bytes;
      pool->reserved = std::max(pool->reserved, pool->used);
      pool->mostReserved = std::max(pool->mostReserved, pool->reserved);
      return;
    }
    const auto owner = graphAllocations()[u64(*out)] = std::make_shared<GraphAllocation>(u64(*out));
    enqueue(stream, [=] { poison(memory().translate(owner->base, bytes), bytes); });
  });
}

cudaError_t cudaMallocAsync(void** out, size_t bytes, cudaStream_t stream) {
  cudaMemPool_t pool = nullptr;
  const cudaError_t status = cudaDeviceGetMemPool(&pool, 0);
  return status == cudaSuccess ? cudaMallocFromPoolAsync(out, bytes, pool, stream) : status;
}

cudaError_t cudaFree(void* pointer) {
  return api([&] {
    if (!pointer) return;
    require(freeable(pointer));
    releaseNow(pointer);
  });
}

cudaError_t cudaFreeHost(void* pointer) {
  return api([&] {
    if (!pointer) return;
    require(startsAllocation(pointer, MemoryKind::Pinned));
    releaseNow(pointer);
  });
}

cudaError_t cudaFreeAsync(void* pointer, cudaStream_t stream) {
  return api([&] {
    if (!pointer) return;
    require(freeable(pointer));
    if (auto entry = graphAllocations().extract(u64(pointer))) {
      enqueue(stream, [owner = entry.mapped()] {});
      return;
    }
    require(!isCapturing(stream));  // a graph may only free what a graph allocated
    enqueue(stream, [=] { release(u64(pointer)); });
  });
}

cudaError_t cudaHostRegister(void* pointer, size_t bytes, unsigned) {
  return api([&] {
    require(pointer && bytes && !memory().inArena(u64(pointer)));
    require(!memory().find(u64(pointer)) && !memory().find(u64(pointer) + bytes - 1),
            cudaErrorHostMemoryAlreadyRegistered);
    memory().registerHost(pointer, bytes);
  });
}

cudaError_t cudaHostUnregister(void* pointer) {
  return api([&] {
    require(startsAllocation(pointer, MemoryKind::Registered), cudaErrorHostMemoryNotRegistered);
    releaseNow(pointer);
  });
}

cudaError_t cudaHostGetDevicePointer(void** out, void* pointer, unsigned) {
  return api([&] {
    require(out && !memory().inArena(u64(pointer)) && memory().find(u64(pointer)));
    *out = pointer;
  });
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* out, const void* pointer) {
  return api([&] {
    static constexpr cudaMemoryType kTypes[] = {cudaMemoryTypeDevice, cudaMemoryTypeManaged,
                                                cudaMemoryTypeHost, cudaMemoryTypeHost};
    require(out);
    const Allocation* allocation = memory().find(u64(pointer));
    *out = {};
    out->type = allocation ? kTypes[int(allocation->kind)] : cudaMemoryTypeUnregistered;
    out->device = allocation ? 0 : cudaInvalidDeviceId;
    if (allocation) out->devicePointer = const_cast<void*>(pointer);
    if (out->type != cudaMemoryTypeDevice) out->hostPointer = const_cast<void*>(pointer);
  });
}

cudaError_t cudaMemGetInfo(size_t* available, size_t* total) {
  return api([&] {
    if (total) *total = options().memoryBytes;
    if (available) *available = options().memoryBytes - memory().bytesInUse();
  });
}

cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
  return api([&] { copy(linear(to, bytes), linear(from, bytes), kind, nullptr, true); });
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  return api([&] { copy(linear(to, bytes), linear(from, bytes), kind, stream, false); });
}

cudaError_t cudaMemcpy2D(void* to, size_t toPitch, const void* from, size_t fromPitch, size_t width,
                         size_t height, cudaMemcpyKind kind) {
  return api([&] {
    copy({u64(to), toPitch, width, height}, {u64(from), fromPitch, width, height}, kind, nullptr,
         true);
  });
}

cudaError_t cudaMemcpy2DAsync(void* to, size_t toPitch, const void* from, size_t fromPitch,
                              size_t width, size_t height, cudaMemcpyKind kind,
                              cudaStream_t stream) {
  return api([&] {
    copy({u64(to), toPitch, width, height}, {u64(from), fromPitch, width, height}, kind, stream,
         false);
  });
}

cudaError_t cudaMemcpyToSymbol(const void* symbol, const void* from, size_t bytes, size_t offset,
                               cudaMemcpyKind kind) {
  return api(
      [&] { copy(symbolArea(symbol, offset, bytes), linear(from, bytes), kind, nullptr, true); });
}

cudaError_t cudaMemcpyToSymbolAsync(const void* symbol, const void* from, size_t bytes,
                                    size_t offset, cudaMemcpyKind kind, cudaStream_t stream) {
  return api(
      [&] { copy(symbolArea(symbol, offset, bytes), linear(from, bytes), kind, stream, false); });
}

cudaError_t cudaMemcpyFromSymbol(void* to, const void* symbol, size_t bytes, size_t offset,
                                 cudaMemcpyKind kind) {
  return api(
      [&] { copy(linear(to, bytes), symbolArea(symbol, offset, bytes), kind, nullptr, true); });
}

cudaError_t cudaMemcpyFromSymbolAsync(void* to, const void* symbol, size_t bytes, size_t offset,
                                      cudaMemcpyKind kind, cudaStream_t stream) {
  return api(
      [&] { copy(linear(to, bytes), symbolArea(symbol, offset, bytes), kind, stream, false); });
}

cudaError_t cudaGetSymbolAddress(void** out, const void* symbol) {
  return api([&] { *out = reinterpret_cast<void*>(symbolStorage(symbol).base); });
}

cudaError_t cudaGetSymbolSize(size_t* out, const void* symbol) {
  return api([&] { *out = symbolStorage(symbol).size; });
}

cudaError_t cudaMemset(void* to, int value, size_t bytes) {
  return api([&] { fill(linear(to, bytes), value, nullptr, true); });
}

cudaError_t cudaMemsetAsync(void* to, int value, size_t bytes, cudaStream_t stream) {
  return api([&] { fill(linear(to, bytes), value, stream, false); });
}

cudaError_t cudaMemset2D(void* to, size_t pitch, int value, size_t width, size_t height) {
  return api([&] { fill({u64(to), pitch, width, height}, value, nullptr, true); });
}

cudaError_t cudaMemset2DAsync(void* to, size_t pitch, int value, size_t width, size_t height,
                              cudaStream_t stream) {
  return api([&] { fill({u64(to), pitch, width, height}, value, stream, false); });
}

cudaError_t cudaMemPrefetchAsync(const void*, size_t, cudaMemLocation, unsigned, cudaStream_t) {
  return cudaSuccess;
}
cudaError_t cudaMemAdvise(const void*, size_t, cudaMemoryAdvise, cudaMemLocation) {
  return cudaSuccess;
}
cudaError_t cudaStreamAttachMemAsync(cudaStream_t, void*, size_t, unsigned) { return cudaSuccess; }

cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t* pool, int device) {
  return api([&] {
    require(device == 0, cudaErrorInvalidDevice);
    *pool = &pools().front();
  });
}

cudaError_t cudaDeviceGetMemPool(cudaMemPool_t* pool, int device) {
  return api([&] {
    require(device == 0, cudaErrorInvalidDevice);
    *pool = currentPool ? currentPool : &pools().front();
  });
}

cudaError_t cudaDeviceSetMemPool(int device, cudaMemPool_t pool) {
  return api([&] { require(device == 0 && pool), currentPool = pool; });
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* properties) {
  return api([&] {
    require(pool && properties && properties->allocType == cudaMemAllocationTypePinned);
    require(properties->location.type == cudaMemLocationTypeDevice && properties->location.id == 0);
    requireNoCapture();
    *pool = &pools().emplace_back();
  });
}

cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool) {
  return api([&] {
    require(pool && pool != &pools().front());
    if (pool == currentPool) currentPool = nullptr;
  });
}

cudaError_t cudaMemPoolTrimTo(cudaMemPool_t pool, size_t kept) {
  return api([&] { require(pool), trim(*pool, kept); });
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, void* value) {
  return api([&] {
    require(pool && value);
    requireNoCapture();
    if (attribute == cudaMemPoolAttrReleaseThreshold)
      pool->releaseThreshold = *static_cast<u64*>(value);
  });
}

cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, void* value) {
  return api([&] {
    require(pool && value);
    requireNoCapture();
    const std::map<cudaMemPoolAttr, u64> known{
        {cudaMemPoolAttrReleaseThreshold, pool->releaseThreshold},
        {cudaMemPoolAttrUsedMemCurrent, pool->used},
        {cudaMemPoolAttrReservedMemCurrent, pool->reserved},
        {cudaMemPoolAttrReservedMemHigh, pool->mostReserved}};
    require(known.contains(attribute), cudaErrorNotSupported);
    *static_cast<u64*>(value) = known.at(attribute);
  });
}

PTXSIM_ALIAS(cudaMemcpy, _ptds);
PTXSIM_ALIAS(cudaMemcpy2D, _ptds);
PTXSIM_ALIAS(cudaMemcpyToSymbol, _ptds);
PTXSIM_ALIAS(cudaMemcpyFromSymbol, _ptds);
PTXSIM_ALIAS(cudaMemset, _ptds);
PTXSIM_ALIAS(cudaMemset2D, _ptds);
PTXSIM_ALIAS(cudaMallocAsync, _ptsz);
PTXSIM_ALIAS(cudaMallocFromPoolAsync, _ptsz);
PTXSIM_ALIAS(cudaFreeAsync, _ptsz);
PTXSIM_ALIAS(cudaMemcpyAsync, _ptsz);
PTXSIM_ALIAS(cudaMemcpy2DAsync, _ptsz);
PTXSIM_ALIAS(cudaMemcpyToSymbolAsync, _ptsz);
PTXSIM_ALIAS(cudaMemcpyFromSymbolAsync, _ptsz);
PTXSIM_ALIAS(cudaMemsetAsync, _ptsz);
PTXSIM_ALIAS(cudaMemset2DAsync, _ptsz);
PTXSIM_ALIAS(cudaMemPrefetchAsync, _ptsz);
PTXSIM_ALIAS(cudaStreamAttachMemAsync, _ptsz);
