#include "runtime/linalg/blas.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>

#include <bit>
#include <limits>
#include <mutex>
#include <string_view>

namespace lanewise::runtime::linalg {
namespace {

static_assert(std::endian::native == std::endian::little);

template <typename Function>
void bind(Function*& function, void* address) {
  function = reinterpret_cast<Function*>(address);
}

/// A handle of the loaded library whose path contains `part`; null if there is none.
void* find_loaded(std::string_view part) {
  struct Search {
    std::string_view part;
    std::string path;
  } search{part, {}};
  dl_iterate_phdr(
      [](dl_phdr_info* library, std::size_t /*size*/, void* data) {
        auto& wanted = *static_cast<Search*>(data);
        if (std::string_view(library->dlpi_name).find(wanted.part) == std::string_view::npos)
          return 0;
        wanted.path = library->dlpi_name;
        return 1;
      },
      &search);
  return search.path.empty() ? nullptr : dlopen(search.path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
}

/// Looking through NumPy's own extension finds what it was linked to, and no other library's copy.
Blas find_in_numpy() {
  void* extension = find_loaded("/_umath_linalg.");
  if (extension == nullptr) return {};
  for (const std::string prefix : {"scipy_", ""}) {
    for (const std::string suffix : {"64_", ""}) {
      const auto find = [&](std::string name) {
        return dlsym(extension, name.insert(0, prefix).append(suffix).c_str());
      };
      Blas library([&](const std::string& name) { return find(name + "_"); });
      if (!library.exists()) continue;
      if (!suffix.empty()) library.max_integer = std::numeric_limits<std::int64_t>::max();
      bind(library.get_threads, find("openblas_get_num_threads"));
      if (library.get_threads != nullptr)
        bind(library.set_threads, find("openblas_set_num_threads"));
      return library;
    }
  }
  return {};
}

Blas& current() {
  static Blas library = find_in_numpy();
  return library;
}

std::mutex limit_mutex;
int limit_holders = 0;
int threads_before_limit = 1;

// A child must not inherit the lock from a thread that it does not have.
[[maybe_unused]] const int kForkHandler = pthread_atfork(
    [] { limit_mutex.lock(); }, [] { limit_mutex.unlock(); }, [] { limit_mutex.unlock(); });

}  // namespace

Blas::Blas(const Lookup& lookup) {
  for (std::size_t k = 0; const std::string letter : {"s", "d", "c", "z"}) {
    Routines& own = by_type[k++];
    bind(own.gemm, lookup(letter + "gemm"));
    bind(own.gemv, lookup(letter + "gemv"));
    bind(own.syrk, lookup(letter + "syrk"));
    bind(own.potrf, lookup(letter + "potrf"));
    bind(own.getrf, lookup(letter + "getrf"));
    bind(own.getrs, lookup(letter + "getrs"));
  }
}

const Blas& blas() { return current(); }

void use(const Blas& library) { current() = library; }

OneThread::OneThread(const Blas& library) : library_(library) {
  if (library.set_threads == nullptr) return;
  const std::scoped_lock lock(limit_mutex);
  if (limit_holders++ != 0) return;
  threads_before_limit = library.get_threads();
  library.set_threads(1);
}

OneThread::~OneThread() {
  if (library_.set_threads == nullptr) return;
  const std::scoped_lock lock(limit_mutex);
  if (--limit_holders == 0) library_.set_threads(threads_before_limit);
}

}  // namespace lanewise::runtime::linalg
