#include "python/native/variants.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "python/errors.h"

namespace lanewise::python::native {
namespace {

/// After this many translations for one set of types, the next assumes nothing about sizes.
constexpr int kMaxGuesses = 4;

}  // namespace

nb::object Variants::with_fitting(std::span<PyObject* const> arguments, Use use) {
  int near_misses = 0;
  // Reading may run Python code, which may call this function too, so no iterator is kept.
  for (std::size_t k = 0; k < all_.size(); ++k) {
    const std::shared_ptr<Variant> variant = all_[k];
    Reading reading(arguments.data());
    const Fit fit = variant->read(reading);
    if (fit == Fit::Fits) [[likely]] {
      if (k != 0 && k < all_.size() && variant->settings().speculates) std::swap(all_[0], all_[k]);
      return use(*variant, reading);
    }
    if (fit == Fit::OtherSizes) ++near_misses;
    if (fit == Fit::Stale) k -= std::erase(all_, variant);
  }
  return translate_and_use(arguments, use, near_misses);
}

[[gnu::noinline]] nb::object Variants::translate_and_use(std::span<PyObject* const> arguments,
                                                         Use use, int near_misses) {
  numpy::Settings settings = settings_;
  settings.speculates = settings.speculates && near_misses < kMaxGuesses;
  // Only a translation tells which arrays are written, and so whether an overlap matters.
  for (int attempt = 0; attempt < 5; ++attempt) {
    const auto variant = std::make_shared<Variant>(definition_, arguments, settings, target_);
    Reading reading(arguments.data());
    const Fit fit = variant->read(reading);
    if (fit == Fit::Fits) {
      all_.insert(settings.speculates ? all_.begin() : all_.end(), variant);
      return use(*variant, reading);
    }
    if (fit == Fit::OtherWritability) settings.read_only_inputs = reading.read_only_inputs;
    if (fit == Fit::OtherOverlap) {
      settings.arguments_overlap = reading.overlaps;
      settings.argument_overlaps_itself = reading.overlaps_itself;
    }
    if (fit == Fit::OtherSizes) settings.speculates = false;
  }
  throw Error(errors().runtime,
              "the arguments or globals changed while the function was being compiled");
}

std::shared_ptr<void> Variants::end(Session& /*session*/) {
  return all_.empty() ? nullptr : std::make_shared<decltype(all_)>(std::move(all_));
}

std::string Variants::report() const {
  std::string text;
  for (const auto all = all_; const std::shared_ptr<Variant>& variant : std::views::reverse(all)) {
    text += variant->report();
  }
  return text;
}

int Variants::traverse(visitproc visit, void* arg) const {
  for (const std::shared_ptr<Variant>& variant : all_) {
    if (const int stop = variant->traverse(visit, arg)) return stop;
  }
  return 0;
}

}  // namespace lanewise::python::native
