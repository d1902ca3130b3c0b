#include "codegen/loader.h"

#include <llvm/ExecutionEngine/Orc/AbsoluteSymbols.h>
#include <llvm/ExecutionEngine/Orc/Core.h>
#include <llvm/ExecutionEngine/Orc/ObjectLinkingLayer.h>
#include <llvm/ExecutionEngine/Orc/SelfExecutorProcessControl.h>
#include <llvm/Support/MemoryBuffer.h>

#include <atomic>
#include <memory>
#include <string>
#include <utility>

#include "codegen/library_functions.h"
#include "codegen/object_code.h"
#include "support/assert.h"

namespace lanewise::codegen {
namespace {

namespace orc = llvm::orc;

void require(llvm::Error error) {
  if (error) LW_UNREACHABLE("cannot load a kernel: " + llvm::toString(std::move(error)));
}

template <typename T>
T require(llvm::Expected<T> value) {
  require(value.takeError());
  return std::move(*value);
}

/// Notes where functions land. The linker runs on the thread that asks for a symbol.
class FunctionNoter final : public orc::ObjectLinkingLayer::Plugin {
 public:
  static inline thread_local std::vector<LoadedFunction> noted;

  void modifyPassConfig(orc::MaterializationResponsibility& /*unit*/,
                        llvm::jitlink::LinkGraph& /*graph*/,
                        llvm::jitlink::PassConfiguration& config) override {
    config.PostFixupPasses.emplace_back(note);
  }
  llvm::Error notifyFailed(orc::MaterializationResponsibility& /*unit*/) override {
    return llvm::Error::success();
  }
  llvm::Error notifyRemovingResources(orc::JITDylib& /*library*/,
                                      orc::ResourceKey /*key*/) override {
    return llvm::Error::success();
  }
  void notifyTransferringResources(orc::JITDylib& /*library*/, orc::ResourceKey /*to*/,
                                   orc::ResourceKey /*from*/) override {}

 private:
  static llvm::Error note(llvm::jitlink::LinkGraph& graph) {
    for (const llvm::jitlink::Symbol* symbol : graph.defined_symbols()) {
      if (!symbol->isCallable() || !symbol->hasName()) continue;
      llvm::StringRef name = *symbol->getName();
      std::size_t task = 0;
      if (name.consume_front(kTaskPrefix)) name.getAsInteger(10, task);
      noted.push_back({symbol->getAddress().getValue(), symbol->getSize(), task});
    }
    return llvm::Error::success();
  }
};

/// It starts no thread, so it survives `fork`.
struct Linker {
  Linker() {
    orc::SymbolMap symbols;
    for (const auto& [name, address] : library_functions()) {
      symbols[session.intern(name)] = {orc::ExecutorAddr::fromPtr(address),
                                       llvm::JITSymbolFlags::Exported};
    }
    require(library.define(orc::absoluteSymbols(std::move(symbols))));
    layer.addPlugin(std::make_shared<FunctionNoter>());
  }

  /// Never destroyed: a daemon thread may still be in a kernel while the process exits.
  static Linker& instance() {
    static auto* const kLinker = new Linker;
    return *kLinker;
  }

  orc::ExecutionSession session{require(orc::SelfExecutorProcessControl::Create(
      nullptr, std::make_unique<orc::InPlaceTaskDispatcher>()))};
  orc::ObjectLinkingLayer layer{session};
  orc::JITDylib& library = session.createBareJITDylib("library");
  std::atomic<std::uint64_t> kernels = 0;
};

}  // namespace

LoadedCode::LoadedCode(std::span<const std::string> objects) {
  Linker& linker = Linker::instance();
  library_ = &linker.session.createBareJITDylib(std::to_string(linker.kernels++));
  library_->addToLinkOrder(linker.library);
  for (const std::string& object : objects) {
    require(linker.layer.add(*library_, llvm::MemoryBuffer::getMemBufferCopy(object)));
  }
  entry_ = require(linker.session.lookup({library_}, kEntrySymbol)).toPtr<abi::HostEntry>();
  functions_ = std::exchange(FunctionNoter::noted, {});
}

LoadedCode::~LoadedCode() {
  llvm::consumeError(Linker::instance().session.removeJITDylib(*library_));
}

}  // namespace lanewise::codegen
