// Registration of device code, kernel launches and kernel queries.
#include <cstdio>

#include "machine.hpp"
#include "memory.hpp"
#include "options.hpp"
#include "runtime.hpp"

using namespace ptxsim;

namespace {

// One embedded fat binary.
struct Binary {
  const void* wrapper;
  std::unique_ptr<Module> loaded;

  Module& module() {
    if (loaded) return *loaded;
    PtxImage image = extractPtx(wrapper, options().cc);
    if (image.text.empty()) {
      std::fprintf(stderr, "ptxsim: the program has no PTX for compute capability %d or lower\n",
                   options().cc);
      throw cudaError_t{cudaErrorNoKernelImageForDevice};
    }
    return *(loaded = std::make_unique<Module>(std::move(image)));
  }
};

struct Symbol {
  Binary* binary;
  std::string name;
  std::unique_ptr<Kernel> kernel;
};

// Kernels and variables by the address of their host stand-in, which is also the cudaKernel_t.
std::map<const void*, Symbol>& symbols() {
  static auto& all = *new std::map<const void*, Symbol>;
  return all;
}

void registerSymbol(void** handle, const void* host, const char* name) {
  query([&] { symbols().try_emplace(host, Symbol{reinterpret_cast<Binary*>(handle), name}); });
}

Kernel& kernelOf(const void* function) {
  const auto it = symbols().find(function);
  require(it != symbols().end(), cudaErrorInvalidDeviceFunction);
  Symbol& symbol = it->second;
  if (!symbol.kernel) {
    Module& module = symbol.binary->module();
    const auto entry = module.syntax().functions.find(symbol.name);
    require(entry != module.syntax().functions.end(), cudaErrorInvalidDeviceFunction);
    symbol.kernel = std::make_unique<Kernel>(module, entry->second);
  }
  return *symbol.kernel;
}

const Allocation& variableStorage(Binary& binary, string_view name) {
  Module& module = binary.module();
  const auto it = module.syntax().variables.find(name);
  require(it != module.syntax().variables.end(), cudaErrorInvalidSymbol);
  return module.storage(it->second);
}

void checkLimits(const Kernel& kernel, const Dim3& grid, const Dim3& block, size_t shared,
                 bool cooperative) {
  const auto within = [](const Dim3& d, const Dim3& limit) {
    return d[0] - 1 < limit[0] && d[1] - 1 < limit[1] && d[2] - 1 < limit[2];
  };
  require(within(grid, {INT32_MAX, 65535, 65535}) &&
              within(block, {kMaxBlockThreads, kMaxBlockThreads, 64}) &&
              volume(block) <= kMaxBlockThreads,
          cudaErrorInvalidConfiguration);
  require(volume(block) <= kernel.maxThreads() && shared <= kernel.dynamicSharedLimit);
  require(kernel.entry.requiredBlock[0] == 0 ||
          std::ranges::equal(block, kernel.entry.requiredBlock));
  if (kernel.staticShared > kDefaultSharedLimit)
    throw Fault{FaultKind::InvalidPtx, "more than 48 KB of static shared memory in " + kernel.name};
  if (cooperative)
    require(volume(grid) <= u64(options().sms) * kernel.blocksPerSm(volume(block), shared),
            cudaErrorCooperativeLaunchTooLarge);
}

cudaError_t launch(const void* function, const cudaLaunchConfig_t& request, void** arguments,
                   bool cooperative = false) {
  return api([&] {
    Kernel& kernel = kernelOf(function);
    bool clusters = kernel.entry.usesClusters;
    for (unsigned i = 0; i < request.numAttrs; ++i) {
      const cudaLaunchAttribute& a = request.attrs[i];
      if (a.id == cudaLaunchAttributeCooperative) cooperative = a.val.cooperative;
      if (a.id == cudaLaunchAttributeClusterDimension)
        clusters = a.val.clusterDim.x * a.val.clusterDim.y * a.val.clusterDim.z > 1;
    }
    if (clusters)
      throw Fault{FaultKind::Unsupported,
                  "unsupported thread block clusters in kernel " + kernel.name};

    const Dim3 grid{request.gridDim.x, request.gridDim.y, request.gridDim.z};
    const Dim3 block{request.blockDim.x, request.blockDim.y, request.blockDim.z};
    checkLimits(kernel, grid, block, request.dynamicSmemBytes, cooperative);
    LaunchConfig config{&kernel,     grid,
                        block,       u32(request.dynamicSmemBytes),
                        cooperative, std::vector<u8>(alignUp(kernel.parameterBytes, 16))};
    for (const FrameSlot& slot : kernel.parameters) {
      require(arguments != nullptr);
      std::memcpy(&config.parameters[slot.offset], *arguments++, slot.size);
    }
    enqueue(request.stream, [config = std::move(config)] { runKernel(config); });
  });
}

// The arguments of <<<>>>, which nest when a launch's argument launches a kernel itself.
thread_local cudaLaunchConfig_t configurations[16];
thread_local size_t configurationCount = 0;

}  // namespace

const Allocation& ptxsim::symbolStorage(const void* symbol) {
  if (const Allocation* managed = memory().find(u64(symbol));
      (managed != nullptr) && managed->internal)
    return *managed;
  const auto it = symbols().find(symbol);
  require(it != symbols().end(), cudaErrorInvalidSymbol);
  return variableStorage(*it->second.binary, it->second.name);
}

extern "C" {

void** __cudaRegisterFatBinary(void* wrapper) {
  return reinterpret_cast<void**>(new Binary{wrapper});
}
void __cudaRegisterFatBinaryEnd(void**) {}
char __cudaInitModule(void**) { return 1; }

// Runs at exit, so that faults in work that nobody waited for are still reported.
void __cudaUnregisterFatBinary(void** handle) {
  query([&] {
    finishAllWork();
    for (auto it = symbols().begin(); it != symbols().end();) {
      if (it->second.binary != reinterpret_cast<Binary*>(handle)) {
        ++it;
      } else {
        // NOLINTNEXTLINE(bugprone-unused-return-value): a graph may still refer to it
        it->second.kernel.release();
        it = symbols().erase(it);
      }
    }
  });
}

void __cudaRegisterFunction(void** handle, const char* host, char*, const char* name, int, uint3*,
                            uint3*, dim3*, dim3*, int*) {
  registerSymbol(handle, host, name);
}

void __cudaRegisterVar(void** handle, char* host, char*, const char* name, int, size_t, int, int) {
  registerSymbol(handle, host, name);
}

void __cudaRegisterManagedVar(void** handle, void** host, char*, const char* name, int, size_t, int,
                              int) {
  query([&] { *host = variableStorage(*reinterpret_cast<Binary*>(handle), name).host; });
}

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared, cudaStream_t stream) {
  if (configurationCount == std::size(configurations)) die("kernel launches are nested too deeply");
  configurations[configurationCount++] = {grid, block, shared, stream};
  return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, size_t* shared, void* stream) {
  return query([&] {
    require(configurationCount > 0, cudaErrorMissingConfiguration);
    const cudaLaunchConfig_t& top = configurations[--configurationCount];
    *grid = top.gridDim;
    *block = top.blockDim;
    *shared = top.dynamicSmemBytes;
    *static_cast<cudaStream_t*>(stream) = top.stream;
  });
}

cudaError_t cudaGetKernel(cudaKernel_t* kernel, const void* function) {
  *kernel = static_cast<cudaKernel_t>(const_cast<void*>(function));
  return cudaSuccess;
}

cudaError_t __cudaGetKernel(cudaKernel_t* kernel, const void* function) {
  return cudaGetKernel(kernel, function);
}

cudaError_t __cudaLaunchKernel(cudaKernel_t kernel, dim3 grid, dim3 block, void** arguments,
                               size_t shared, cudaStream_t stream) {
  return launch(kernel, {grid, block, shared, stream}, arguments);
}

}  // extern "C"

cudaError_t cudaLaunchKernel(const void* function, dim3 grid, dim3 block, void** arguments,
                             size_t shared, cudaStream_t stream) {
  return launch(function, {grid, block, shared, stream}, arguments);
}

cudaError_t cudaLaunchCooperativeKernel(const void* function, dim3 grid, dim3 block,
                                        void** arguments, size_t shared, cudaStream_t stream) {
  return launch(function, {grid, block, shared, stream}, arguments, true);
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* request, const void* function,
                                void** arguments) {
  return launch(function, *request, arguments);
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* out, const void* function) {
  return api([&] {
    require(out);
    Kernel& kernel = kernelOf(function);
    *out = {};
    out->sharedSizeBytes = kernel.staticShared;
    for (const ptx::Variable& v : kernel.module.body(kernel.entry).variables)
      if (v.space == Space::Local) out->localSizeBytes += v.size;
    out->maxThreadsPerBlock = kernel.maxThreads();
    out->numRegs = 32;  // nominal
    out->ptxVersion = kernel.module.syntax().target;
    out->binaryVersion = options().cc;
    out->maxDynamicSharedSizeBytes = kernel.dynamicSharedLimit;
    out->preferredShmemCarveout = cudaSharedmemCarveoutDefault;
  });
}

cudaError_t cudaFuncSetAttribute(const void* function, cudaFuncAttribute attribute, int value) {
  return api([&] {
    Kernel& kernel = kernelOf(function);
    if (attribute != cudaFuncAttributeMaxDynamicSharedMemorySize) return;
    require(value >= 0 && value + kernel.staticShared <= options().sharedOptIn());
    kernel.dynamicSharedLimit = value;
  });
}

cudaError_t cudaFuncSetCacheConfig(const void* function, cudaFuncCache) {
  return api([&] { kernelOf(function); });
}

cudaError_t cudaFuncGetName(const char** name, const void* function) {
  return api([&] { kernelOf(function), *name = symbols().at(function).name.c_str(); });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* function,
                                                          int threads, size_t shared) {
  return api([&] {
    require(blocks && threads > 0);
    *blocks = kernelOf(function).blocksPerSm(threads, shared);
  });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks,
                                                                   const void* function,
                                                                   int threads, size_t shared,
                                                                   unsigned) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, function, threads, shared);
}

PTXSIM_ALIAS(__cudaLaunchKernel, _ptsz);
PTXSIM_ALIAS(cudaLaunchKernel, _ptsz);
PTXSIM_ALIAS(cudaLaunchCooperativeKernel, _ptsz);
PTXSIM_ALIAS(cudaLaunchKernelExC, _ptsz);
