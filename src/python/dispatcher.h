#pragma once

#include <nanobind/nanobind.h>

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "python/members.h"
#include "python/session.h"
#include "python/signature.h"
#include "python/specialization.h"

namespace lanewise::python {

/// One kernel in one session: finds the specialisation for a call, or makes it.
///
/// A specialisation whose key names an object by identity lasts only as long as that object, so
/// passing something to a kernel does not keep it alive.
class Dispatcher : public std::enable_shared_from_this<Dispatcher> {
 public:
  Dispatcher(nb::handle definition, std::shared_ptr<Session> session);

  enum class Purpose : std::uint8_t {
    Launch,
    ListPaths,  ///< Only translates, and gives the names of the parameters and members.
  };

  /// Takes a vectorcall's arguments.
  nb::object call(PyObject* const* objects, std::size_t count, PyObject* keywords,
                  Purpose purpose = Purpose::Launch);

  [[nodiscard]] bool captures(const runtime::Buffer& buffer) const;
  /// Empty if nothing is compiled.
  [[nodiscard]] std::string report() const;
  [[nodiscard]] std::size_t specialization_count() const { return all_entries().size(); }
  [[nodiscard]] Session& session() const { return *session_; }
  int traverse(visitproc visit, void* arg) const;

 private:
  struct Table;

  struct Entry {
    Table* table;
    std::string key;
    std::uint64_t number;  ///< Orders the report.
    std::unique_ptr<Specialization> specialization;
    /// Their callbacks evict this entry.
    std::vector<nb::object> weak_references;
    /// Objects that allow no weak reference, such as lists. Holding one keeps its address its own.
    std::vector<nb::object> pinned;
  };

  /// The specialisations that read the same members, by key.
  struct Table {
    MemberPlan plan;
    std::unordered_map<std::string_view, std::unique_ptr<Entry>> entries;
  };

  Entry* find(Table& table, const Arguments& arguments);
  nb::object run(Entry& entry, const Arguments& arguments, Purpose purpose);
  /// Null if no specialisation in the table suits the call.
  nb::object try_with_members(Table& table, PyObject* const* objects, Purpose purpose);
  nb::object translate_and_run(const Arguments& arguments, PyObject* const* objects,
                               Purpose purpose);
  Entry& add(Table& table, frontend::Translation translation, const Arguments& arguments);
  [[nodiscard]] std::vector<Entry*> all_entries() const;
  void watch(nb::handle object, Entry& entry);
  void evict(Table& table, std::string_view key);
  void evict_abandoned();

  nb::handle definition_;  ///< The kernel owns it.
  std::shared_ptr<Session> session_;
  Signature signature_;
  /// The first has no members. None is ever removed or moved.
  std::vector<std::unique_ptr<Table>> tables_;
  Entry* last_ = nullptr;
  std::uint64_t entries_made_ = 0;
  std::unordered_set<std::string> warned_globals_;
  /// The last evicted code stays in the compiler's cache, for the next object of the same kind.
  Executables spare_executables_;
};

}  // namespace lanewise::python
