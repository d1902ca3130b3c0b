// Keeps the extension's static objects, LLVM's among them, from being destroyed as the process
// exits: a daemon thread, or a compile that Ctrl-C abandoned, may still be using them.
// The version script keeps this private to the extension.

// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming): the ABI's name.
extern "C" int __cxa_atexit(void (* /*destructor*/)(void*), void* /*object*/,
                            void* /*binary*/) noexcept {
  return 0;
}
