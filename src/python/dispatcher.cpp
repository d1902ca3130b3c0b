#include "python/dispatcher.h"

#include <algorithm>
#include <map>
#include <utility>

#include "python/arguments.h"
#include "python/errors.h"

namespace lanewise::python {

Dispatcher::Dispatcher(nb::handle definition, std::shared_ptr<Session> session)
    : definition_(definition), session_(std::move(session)), signature_(definition) {}

nb::object Dispatcher::call(PyObject* const* objects, std::size_t count, PyObject* keywords) {
  BoundArguments bound;
  if (!signature_.is_bound(count, keywords)) {
    signature_.bind(objects, count, keywords, bound);
    objects = bound.data();
  }
  const Arguments arguments(signature_, objects);
  if (last_ == nullptr || last_->key != bytes_of(arguments.key())) last_ = &find_or_add(arguments);
  // The arguments keep this entry from being evicted, whatever code runs from here on.
  Specialization& specialization = *last_->specialization;
  specialization.frozen_globals().warn_of_changes(signature_.kernel_name, warned_globals_);
  return specialization.run(arguments);
}

Dispatcher::Entry& Dispatcher::find_or_add(const Arguments& arguments) {
  const std::string_view key = bytes_of(arguments.key());
  if (const auto found = entries_.find(key); found != entries_.end()) return *found->second;

  evict_abandoned();
  auto entry = std::make_unique<Entry>();
  entry->key = key;
  entry->number = entries_made_++;
  entry->specialization = Specialization::translate(definition_, signature_, arguments, *session_);
  for (const nb::handle object : arguments.identities()) watch(object, *entry);
  // Translation runs Python code, so another thread may have added this key meanwhile.
  const std::string_view own_key = entry->key;
  return *entries_.try_emplace(own_key, std::move(entry)).first->second;
}

void Dispatcher::watch(nb::handle object, Entry& entry) {
  if (PyType_SUPPORTS_WEAKREFS(Py_TYPE(object.ptr())) == 0) {
    const auto is_it = [&](nb::handle other) { return other.is(object); };
    if (std::ranges::none_of(entry.pinned, is_it)) entry.pinned.push_back(nb::borrow(object));
    return;
  }
  const nb::object on_death =
      nb::cpp_function([owner = weak_from_this(), key = entry.key](nb::handle /*reference*/) {
        if (const std::shared_ptr<Dispatcher> dispatcher = owner.lock()) dispatcher->evict(key);
      });
  entry.weak_references.push_back(checked(PyWeakref_NewRef(object.ptr(), on_death.ptr())));
}

void Dispatcher::evict(std::string_view key) {
  // Dropping an entry can run any Python code, so it leaves the table first.
  const auto evicted = entries_.extract(key);
  if (!evicted) return;
  if (last_ == evicted.mapped().get()) last_ = nullptr;
  spare_executables_ = evicted.mapped()->specialization->executables();
}

void Dispatcher::evict_abandoned() {
  std::unordered_map<PyObject*, Py_ssize_t> our_references;
  for (const auto& [key, entry] : entries_) {
    for (const nb::object& object : entry->pinned) ++our_references[object.ptr()];
  }
  const auto is_only_ours = [&](nb::handle object) {
    return Py_REFCNT(object.ptr()) == our_references[object.ptr()];
  };
  std::vector<std::string> abandoned;
  for (const auto& [key, entry] : entries_) {
    if (std::ranges::any_of(entry->pinned, is_only_ours)) abandoned.emplace_back(key);
  }
  for (const std::string& key : abandoned) evict(key);
}

std::string Dispatcher::report() const {
  std::map<std::uint64_t, std::string> parts;
  for (const auto& [key, entry] : entries_) parts[entry->number] = entry->specialization->report();
  std::string text;
  for (const auto& [number, part] : parts) text += part;
  return text;
}

int Dispatcher::traverse(visitproc visit, void* arg) const {
  // Weak references are left out: they form no cycle, and the collector skips the callbacks of
  // those that it finds unreachable.
  for (const auto& [key, entry] : entries_) {
    for (const nb::object& object : entry->pinned) Py_VISIT(object.ptr());
    if (const int stop = entry->specialization->traverse(visit, arg)) return stop;
  }
  return signature_.traverse(visit, arg);
}

}  // namespace lanewise::python
