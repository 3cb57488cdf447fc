// The only file that includes pybind11, which is slow to compile.

#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <future>

#include "sim/frontends/python/calls.h"
#include "sim/frontends/python/kernel_lock.h"
#include "sim/frontends/python/study.h"
#include "sim/runtime/status.h"

namespace py = pybind11;

// The SystemC library needs this symbol.
extern "C" [[gnu::visibility("default")]] int sc_main(int /*argc*/, char** /*argv*/) { return 1; }

/// `bytes`, where a vector would become a list of numbers.
template <>
struct py::detail::type_caster<tilesim::Bytes> {
  PYBIND11_TYPE_CASTER(tilesim::Bytes, const_name("bytes"));

  bool load(handle source, bool /*convert*/) {
    if (!isinstance<bytes>(source)) return false;
    const auto contents = reinterpret_borrow<bytes>(source);
    value = tilesim::python::raw(std::string_view(contents));
    return true;
  }

  static handle cast(const tilesim::Bytes& source, return_value_policy /*policy*/,
                     handle /*parent*/) {
    return bytes(tilesim::as_text(source)).release();
  }
};

namespace tilesim::python {
namespace {

template <class Result, class... Arguments>
auto locked(Result (*function)(Arguments...)) {
  return [function](Arguments... arguments) {
    std::packaged_task<Result()> task(
        [&] { return function(std::forward<Arguments>(arguments)...); });
    if (!with_kernel_lock([&] { task(); })) throw py::error_already_set();
    return task.get_future().get();
  };
}

void translate(std::exception_ptr thrown) {
  try {
    std::rethrow_exception(std::move(thrown));
  } catch (const py::builtin_exception&) {
    throw;
  } catch (const std::exception& error) {
    const Failure failure = failure_of(error);
    const py::object raised =
        py::module_::import("tilesim._errors")
            .attr("error_for")(static_cast<int>(failure.status), py::bytes(failure.what()));
    PyErr_SetObject(py::type::handle_of(raised).ptr(), raised.ptr());
  }
}

void define(py::module_& core) {
  set_up_kernel_lock();
  py::register_local_exception_translator(translate);
  core.attr("VERSION") = TILESIM_VERSION;
  core.attr("WHOLE_METRICS") = whole_metrics();

  core.def("settings", settings)
      .def("interface", interface)
      .def("find_checks", find_checks)
      .def("compile", locked(compile))
      .def("assemble", locked(assemble))
      .def("disassemble", locked(disassemble))
      .def("save", locked(save))
      .def("run", locked(run))
      .def("calibrate", locked(calibrate))
      .def("traffic", locked(traffic))
      .def("check", locked(check));

  py::class_<Study>(core, "Study")
      .def(py::init(locked(make_study)))
      .def("id", [](const Study& study) { return study.sweep.format().id; })
      .def("size", [](const Study& study) { return study.sweep.size(); })
      .def("known", [](const Study& study) { return study.sweep.known(); })
      .def("needs", needs)
      .def("round", round)
      .def("evaluate", locked(evaluate))
      .def("accept", accept)
      .def("resume", resume)
      .def("close", [](Study& study) { study.journal.reset(); })
      .def("finish", locked(finish));
}

}  // namespace
}  // namespace tilesim::python

PYBIND11_MODULE(_core, core) { tilesim::python::define(core); }
