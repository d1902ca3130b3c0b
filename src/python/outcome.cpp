#include "python/outcome.h"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "python/errors.h"
#include "python/numbers.h"
#include "support/stack.h"
#include "support/verbatim.h"

namespace lanewise::python {
namespace {

/// Mirrors `lanewise._native.core.printing.MARK`.
constexpr std::string_view kNativePrint = "\x1enative print\x1e";

void write_to_stdout(const std::string& text) {
  if (text.starts_with(kNativePrint)) {
    nb::module_::import_("lanewise._native.core.printing").attr("replay")(text.c_str());
    return;
  }
  const nb::object stream = nb::borrow(PySys_GetObject("stdout"));
  if (text.empty() || !stream || stream.is_none()) return;
  stream.attr("write")(
      checked(PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "replace")));
}

/// "index (4, 0) is out of bounds for x, of shape (4, 8)"
std::string describe(const runtime::BadAccess& access, const SiteInfo& site) {
  std::vector<std::int64_t> index;
  std::vector<std::int64_t> origin;
  std::vector<std::int64_t> shape;
  for (const abi::Subscript& subscript : access.subscripts) {
    index.push_back(subscript.index);
    origin.push_back(subscript.origin);
    shape.push_back(subscript.extent);
  }
  const char* const anonymous = access.is_component ? "a vector or matrix" : "an array";
  const bool has_offset = std::ranges::count(origin, 0) != std::ssize(origin);
  return fmt::format("{} {} is out of bounds for {}, {} {}{}",
                     access.is_component ? "component index" : "index",
                     index.size() == 1 ? std::to_string(index[0]) : tuple_text(index),
                     site.subject.empty() ? anonymous : site.subject,
                     access.is_component ? "whose components have shape" : "of shape",
                     tuple_text(shape), has_offset ? " and offset " + tuple_text(origin) : "");
}

[[noreturn]] void raise_at(const SourceSpan& span, const std::string& message,
                           nb::handle type = errors().assertion) {
  std::string text = fmt::format("{}: {}\n{}", span.position(), message, span.excerpt());
  text.pop_back();
  throw Error(type, visible_zeros(text));
}

/// The user's own exception keeps its message, and gets its place as a note.
[[noreturn]] void raise_as_written(const SiteInfo& site, const std::string& message) {
  const nb::handle type = static_cast<PyObject*>(site.exception);
  const nb::object error = message.empty() ? type() : type(nb::str(message.data(), message.size()));
  nb::list notes;
  notes.append(
      fmt::format("{}: raised here\n{}", site.span.position(), site.span.excerpt()).c_str());
  error.attr("__notes__") = notes;
  PyErr_SetObject(type.ptr(), error.ptr());
  throw nb::python_error();
}

/// A site has either a class, or a function that chooses one by the message.
nb::object class_to_raise(const SiteInfo& site, const std::string& message) {
  const nb::object given = nb::borrow(static_cast<PyObject*>(site.exception));
  return PyExceptionClass_Check(given.ptr()) ? given : given(message.c_str());
}

void warn_once(const runtime::BadAccess& access, const SiteInfo& site, Session& session) {
  const SourceSpan& span = site.span;
  const std::string path = span.text ? span.text->path : "<unknown>";
  // A notebook or `exec` reuses a path for other code, so the text is part of a line's identity.
  const std::string excerpt = span.excerpt();
  std::string line =
      fmt::format("{}:{}:{}", path, span.line, excerpt.substr(0, excerpt.find('\n')));
  if (session.warned_lines.contains(line)) return;
  const std::string message =
      describe(access, site) + "; such a read gives zero, and such a write is dropped";
  if (PyErr_WarnExplicit(errors().out_of_bounds.ptr(), message.c_str(), path.c_str(), span.line,
                         nullptr, nullptr) != 0) {
    throw nb::python_error();
  }
  session.warned_lines.insert(std::move(line));
}

}  // namespace

void deliver(const runtime::Outcome& outcome, const SiteTable& sites,
             runtime::RecordedSites& recorded, Session& session) {
  // Threads record faults in any order.
  std::vector<runtime::BadAccess> accesses = outcome.skipped_accesses;
  std::ranges::sort(accesses, {}, &runtime::BadAccess::site);
  for (const runtime::BadAccess& access : accesses) recorded.erase(access.site);

  write_to_stdout(outcome.printed);
  for (const runtime::BadAccess& access : accesses) {
    warn_once(access, sites[access.site], session);
    recorded.insert(access.site);
  }
  for (const Site site : outcome.ran_on_host) {
    warn(errors().performance,
         fmt::format("{}: this runs on the host, so its arrays are copied there and back",
                     sites[site].span.position()));
  }
  if (outcome.ran_out_of_memory) {
    throw Error(PyExc_MemoryError,
                "there is no memory left for what the kernel prints, which may be 256 MiB at most");
  }
  if (const auto& access = outcome.fatal_access) {
    raise_at(sites[access->site].span, describe(*access, sites[access->site]));
  }
  if (const auto& check = outcome.failed_check) {
    const SiteInfo& site = sites[check->site];
    if (check->is_out_of_memory) raise_at(site.span, check->message, PyExc_MemoryError);
    if (site.subject == "raise") raise_as_written(site, check->message);
    if (site.exception != nullptr)
      raise_at(site.span, check->message, class_to_raise(site, check->message));
    if (check->message == kStackOverflow)
      raise_at(sites[check->site].span, kStackOverflow, PyExc_RecursionError);
    raise_at(sites[check->site].span, check->message.empty() ? "assertion failed" : check->message);
  }
}

}  // namespace lanewise::python
