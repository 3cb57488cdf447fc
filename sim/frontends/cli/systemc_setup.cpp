#include "sim/frontends/cli/systemc_setup.h"

#include <systemc>

#include "sim/frontends/cli/log.h"

// The shared library needs this symbol, though we have a main of our own.
extern "C" int sc_main(int /*argc*/, char* /*argv*/[]) { return 1; }

namespace tilesim::cli {

void log_systemc_reports() {
  sc_core::sc_report_handler::set_handler([](const sc_core::sc_report& report,
                                             const sc_core::sc_actions&) {
    if (report.get_severity() >= sc_core::SC_ERROR) throw report;
    log(report.get_severity() == sc_core::SC_INFO ? Level::debug : Level::warning, report.what());
  });
}

}  // namespace tilesim::cli
