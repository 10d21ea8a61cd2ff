// Loaded PTX modules and their kernels.
#pragma once

#include <memory>

#include "code.hpp"
#include "fatbin.hpp"

namespace ptxsim {

struct Allocation;

// One translation unit's device code. Everything in it is prepared on first use.
class Module {
 public:
  explicit Module(PtxImage image);

  [[nodiscard]] const ptx::Module& syntax() const { return syntax_; }
  const ptx::Body& body(const ptx::Function& function);

  // The storage of a .global or .const variable.
  const Allocation& storage(const ptx::Variable& variable);

  // The address of a .global or .const variable or of a function; 0 if there is no such symbol.
  u64 addressOf(string_view symbol);
  [[nodiscard]] const ptx::Function* functionAt(u64 address) const;

 private:
  PtxImage image_;
  ptx::Module syntax_;
  std::map<const ptx::Function*, ptx::Body> bodies_;
  std::map<const ptx::Variable*, const Allocation*> storage_;
  std::map<u64, const ptx::Function*> functionAddresses_;
};

// An entry point with its parameter and shared-memory layout.
class Kernel {
 public:
  static constexpr u32 kSharedStart = 1024;  // lower addresses are reserved, as on hardware

  Kernel(Module& module, const ptx::Function& entry);

  const Routine& routine(const ptx::Function& function);
  [[nodiscard]] u32 sharedAddress(const ptx::Variable& variable) const;
  [[nodiscard]] u32 maxThreads() const;
  [[nodiscard]] int blocksPerSm(u32 threads, u64 dynamicShared) const;

  Module& module;
  const ptx::Function& entry;
  const std::string name;
  std::vector<FrameSlot> parameters;
  u32 parameterBytes = 0;
  u32 staticShared = 0, dynamicSharedStart = 0, dynamicSharedLimit = 0;
  bool usesReservedShared = false;

 private:
  void layOutShared();

  std::map<const ptx::Variable*, u32> sharedAddresses_;
  std::map<const ptx::Function*, Routine> routines_;
};

}  // namespace ptxsim
