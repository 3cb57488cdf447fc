// `tilesim compile --emit`, which shows a model as one stage of the compiler leaves it.

#include "compiler/compile.h"
#include "isa/base/text.h"
#include "sim/frontends/cli/commands.h"
#include "sim/frontends/cli/log.h"

namespace tilesim::cli {

void emit(const Arguments& arguments) {
  const auto form = static_cast<Form>(index_of(arguments.emit.value(), kFormNames, "form"));
  const Settings machine = arguments.machine.applied_to();
  // No session, which would compile it all: an early form is there even if a later stage fails.
  ImportedModel model = import_model(read_source(arguments.file, FileKind::model),
                                     inputs_from(arguments.inputs), arguments.importing);
  tell_assumed_sizes(model.graph.open_sizes, note);
  print(with_context(arguments.file, [&] {
    return print_form(form, std::move(model.graph), machine, arguments.compiling);
  }));
}

}  // namespace tilesim::cli
