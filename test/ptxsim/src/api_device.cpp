// The one simulated device and its properties.
#include "memory.hpp"
#include "options.hpp"
#include "runtime.hpp"

using namespace ptxsim;

namespace {

constexpr int kNominalKilohertz = 1'000'000;

unsigned deviceFlags = 0;
size_t limits[8] = {1024, 1 << 20, 8 << 20};  // by cudaLimit; remembered but not enforced

cudaDeviceProp properties() {
  const Options& device = options();
  cudaDeviceProp p{};
  std::strcpy(p.name, "ptxsim");
  p.major = device.cc / 10;
  p.minor = device.cc % 10;
  p.multiProcessorCount = device.sms;
  p.warpSize = kLanes;
  p.maxThreadsPerBlock = p.maxThreadsDim[0] = p.maxThreadsDim[1] = kMaxBlockThreads;
  p.maxThreadsDim[2] = 64;
  p.maxGridSize[0] = p.memPitch = INT32_MAX;
  p.maxGridSize[1] = p.maxGridSize[2] = 65535;
  p.maxThreadsPerMultiProcessor = device.threadsPerSm();
  p.maxBlocksPerMultiProcessor = device.blocksPerSm();
  p.regsPerBlock = p.regsPerMultiprocessor = 65536;
  p.totalGlobalMem = device.memoryBytes;
  p.totalConstMem = 65536;
  p.sharedMemPerBlock = kDefaultSharedLimit;
  p.sharedMemPerBlockOptin = device.sharedOptIn();
  p.sharedMemPerMultiprocessor = device.sharedPerSm();
  p.reservedSharedMemPerBlock = device.sharedReserved();
  p.textureAlignment = 512;
  p.memoryBusWidth = 256;
  p.l2CacheSize = 4 << 20;
  p.asyncEngineCount = p.canMapHostMemory = p.unifiedAddressing = p.managedMemory =
      p.concurrentManagedAccess = 1;
  p.cooperativeLaunch = p.memoryPoolsSupported = p.hostRegisterSupported =
      p.canUseHostPointerForRegisteredMem = 1;
  return p;
}

int attribute(cudaDeviceAttr which) {
  const cudaDeviceProp p = properties();
  switch (which) {
    case cudaDevAttrComputeCapabilityMajor:
      return p.major;
    case cudaDevAttrComputeCapabilityMinor:
      return p.minor;
    case cudaDevAttrMultiProcessorCount:
      return p.multiProcessorCount;
    case cudaDevAttrWarpSize:
      return p.warpSize;
    case cudaDevAttrMaxThreadsPerBlock:
      return p.maxThreadsPerBlock;
    case cudaDevAttrMaxBlockDimX:
    case cudaDevAttrMaxBlockDimY:
    case cudaDevAttrMaxBlockDimZ:
      return p.maxThreadsDim[which - cudaDevAttrMaxBlockDimX];
    case cudaDevAttrMaxGridDimX:
    case cudaDevAttrMaxGridDimY:
    case cudaDevAttrMaxGridDimZ:
      return p.maxGridSize[which - cudaDevAttrMaxGridDimX];
    case cudaDevAttrMaxThreadsPerMultiProcessor:
      return p.maxThreadsPerMultiProcessor;
    case cudaDevAttrMaxBlocksPerMultiprocessor:
      return p.maxBlocksPerMultiProcessor;
    case cudaDevAttrMaxRegistersPerBlock:
      return p.regsPerBlock;
    case cudaDevAttrMaxRegistersPerMultiprocessor:
      return p.regsPerMultiprocessor;
    case cudaDevAttrMaxSharedMemoryPerBlock:
      return p.sharedMemPerBlock;
    case cudaDevAttrMaxSharedMemoryPerBlockOptin:
      return p.sharedMemPerBlockOptin;
    case cudaDevAttrMaxSharedMemoryPerMultiprocessor:
      return p.sharedMemPerMultiprocessor;
    case cudaDevAttrReservedSharedMemoryPerBlock:
      return p.reservedSharedMemPerBlock;
    case cudaDevAttrTotalConstantMemory:
      return p.totalConstMem;
    case cudaDevAttrMaxPitch:
      return p.memPitch;
    case cudaDevAttrTextureAlignment:
      return p.textureAlignment;
    case cudaDevAttrGlobalMemoryBusWidth:
      return p.memoryBusWidth;
    case cudaDevAttrL2CacheSize:
      return p.l2CacheSize;
    case cudaDevAttrClockRate:
    case cudaDevAttrMemoryClockRate:
      return kNominalKilohertz;
    case cudaDevAttrAsyncEngineCount:
    case cudaDevAttrCanMapHostMemory:
    case cudaDevAttrUnifiedAddressing:
    case cudaDevAttrManagedMemory:
    case cudaDevAttrConcurrentManagedAccess:
    case cudaDevAttrCooperativeLaunch:
    case cudaDevAttrMemoryPoolsSupported:
    case cudaDevAttrHostRegisterSupported:
    case cudaDevAttrCanUseHostPointerForRegisteredMem:
      return 1;
    default:
      require(which > 0 && which < cudaDevAttrMax);
      return 0;
  }
}

template <class T>
cudaError_t answer(T* out, std::type_identity_t<T> value, int device = 0) {
  return query([&] {
    require(out);
    require(device == 0, cudaErrorInvalidDevice);
    *out = value;
  });
}

}  // namespace

cudaError_t cudaGetDeviceCount(int* count) { return answer(count, 1); }
cudaError_t cudaGetDevice(int* device) { return answer(device, 0); }
cudaError_t cudaGetDeviceProperties(cudaDeviceProp* out, int device) {
  return answer(out, properties(), device);
}
cudaError_t cudaDriverGetVersion(int* version) { return answer(version, CUDART_VERSION); }
cudaError_t cudaRuntimeGetVersion(int* version) { return answer(version, CUDART_VERSION); }
cudaError_t cudaGetDeviceFlags(unsigned* flags) { return answer(flags, deviceFlags); }
cudaError_t cudaDeviceCanAccessPeer(int* can, int device, int peer) {
  return answer(can, 0, device | peer);
}
cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache) { return cudaSuccess; }

cudaError_t cudaSetDevice(int device) {
  return query([&] { require(device == 0, cudaErrorInvalidDevice); });
}

cudaError_t cudaInitDevice(int device, unsigned, unsigned) { return cudaSetDevice(device); }

cudaError_t cudaSetDeviceFlags(unsigned flags) {
  return query([&] { deviceFlags = flags; });
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr which, int device) {
  return query([&] {
    require(value);
    require(device == 0, cudaErrorInvalidDevice);
    *value = attribute(which);
  });
}

cudaError_t cudaDeviceGetLimit(size_t* value, cudaLimit limit) {
  return query([&] {
    require(value && size_t(limit) < std::size(limits));
    *value = limits[limit];
  });
}

cudaError_t cudaDeviceSetLimit(cudaLimit limit, size_t value) {
  return query([&] {
    require(size_t(limit) < std::size(limits));
    limits[limit] = value;
  });
}

cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  if (least != nullptr) *least = 0;
  if (greatest != nullptr) *greatest = 0;
  return cudaSuccess;
}

cudaError_t cudaDeviceReset() {
  return query([] {
    finishAllWork();
    memory().releaseAll();
    stickyError = cudaSuccess;
  });
}

extern "C" cudaError_t cudaProfilerStart() { return cudaSuccess; }
extern "C" cudaError_t cudaProfilerStop() { return cudaSuccess; }
