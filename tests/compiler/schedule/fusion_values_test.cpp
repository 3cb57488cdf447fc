// Whatever is fused, and however, every tensor has the bytes that it has without fusion.

#include "compiler/backend/lowering.h"
#include "compiler/codegen/generate.h"
#include "compiler/compile.h"
#include "compiler/kernel/fold_copies.h"
#include "compiler/schedule/fusion/layout.h"
#include "compiler/schedule/planner.h"
#include "isa/assembly/assembler.h"
#include "isa/assembly/disassembler.h"
#include "isa/program/program_file.h"
#include "tests/support/random_network.h"

namespace tilesim::test {
namespace {

using Tensors = std::map<std::string, Array>;

/// Under the sanitizer.
Tensors tensors_of(const Program& program, const Model& model) {
  const RunResult result =
      run_program(program, random_inputs_of(model), {.dump = true, .sanitize = true});
  Tensors all;
  for (const auto& [declared, values] : result.dump) all[declared->id] = values;
  for (size_t i = 0; i < result.outputs.size(); ++i)
    all[fmt::format("output {}", i)] = result.outputs[i];
  return all;
}

/// All but the padding that has joined a convolution.
void expect_same(const Tensors& fused, const Tensors& unfused, const Model& model) {
  const int64_t pads = std::ranges::count(model.graph.nodes, OpKind::pad, &Node::kind);
  EXPECT_GE(std::ssize(fused), std::ssize(unfused) - pads);
  for (const auto& [id, values] : fused) EXPECT_TRUE(values == unfused.at(id)) << id;
}

Tensors unfused_tensors_of(Model model) {
  model.options.fuse = false;
  return tensors_of(model.compile(), model);
}

/// Takes any groups that the chains allow, with any steps and any buffers on chip, whatever they
/// cost.
class RandomPlanner {
 public:
  RandomPlanner(const ScheduleContext& context, uint64_t seed) : context_(context), random_(seed) {}

  std::vector<PlannedGroup> plan() && {
    for (size_t end = context_.split.size(); end > 0; end = groups_.back().first)
      add_group_before(end);
    std::ranges::reverse(groups_);
    return std::move(groups_);
  }

 private:
  void add_group_before(size_t end) {
    PlannedGroup group{end - 1, end};
    std::optional<FusionChoice> choice;
    Chain chain(context_, end);
    for (bool more = !chain.axes().empty(); more;
         more = random_.between(0, 9) > 0 && chain.extend()) {
      const auto owner = [&](size_t kernel) {
        return context_.module.kernels[kernel].origin.owner;
      };
      const bool whole =
          begins_operator(context_.module, chain.first()) && begins_operator(context_.module, end);
      if (!whole && owner(chain.first()) != owner(end - 1)) continue;
      if (const std::optional<FusionChoice> found = any_choice(chain)) {
        choice = found;
        group.first = chain.first();
      }
    }
    keep_some_buffers(group, choice.has_value());
    // A stripe that is resident only lessens the room.
    group.option = choice ? GroupOption{choice->bytes, {}, *choice} : alone(group);
    group.workspace = {Address(0), Address(group.option.bytes)};
    groups_.push_back(std::move(group));
  }

  std::optional<FusionChoice> any_choice(const Chain& chain) {
    const Dims axes = chain.axes();
    const auto any_axis = [&] {
      return static_cast<size_t>(axes[random_.between(0, std::ssize(axes) - 1)]);
    };
    for (int tries = 0; tries < 8; ++tries) {
      FusionChoice choice{any_axis(), any_axis()};
      if (choice.outer == choice.inner) choice.outer.reset();
      std::optional<Fusion> fusion = chain.fused_along(choice.outer, choice.inner);
      if (!fusion) continue;
      for (const GroupLoopIndex loop : {kOuter, kInner}) {
        const int64_t most =
            std::max<int64_t>(fusion->loops[loop].units / random_.one_of({2, 4, 8}), 1);
        choice.step[loop] = random_.between(ceil_div(most, 3), most);
      }
      choice.block = choice.outer ? random_.one_of({1, 1, 2, 3}) : 1;
      choice.depth = random_.between(1, 2);
      choice.staged = random_.between(0, 1) == 1;
      FusionLayout layout(context_, chain.first(), *fusion);
      layout.resize(choice.step);
      if (const auto bytes = layout.arrange(choice.staged, choice.depth, choice.block)) {
        choice.bytes = *bytes;
        return choice;
      }
    }
    return std::nullopt;
  }

  GroupOption alone(const PlannedGroup& group) {
    const Settings& settings = context_.settings;
    const Kernel kernel = running_alone(
        with_resident(context_.module.kernels[group.first], group.resident), settings);
    const TilingChoice choice =
        choose_tiling(kernel, {random_.between(4096, 16384)}, settings).value();
    return {choice.bytes, {}, choice.tiling};
  }

  /// Each has room of its own, in the upper half of the scratchpad.
  void keep_some_buffers(PlannedGroup& group, bool fused) {
    for (size_t kernel = group.first; kernel < group.end; ++kernel) {
      for (size_t i = 0; i < context_.nest(kernel).operands(); ++i) {
        const BufferId id = context_.nest(kernel).operand(i).view.buffer;
        if (!context_.may_live_on_chip(id) ||
            (fused && context_.is_transient(id, group.first, group.end)))
          continue;
        const auto [kept, is_new] = kept_.try_emplace(id, random_.between(0, 1) == 1);
        if (!kept->second) continue;
        group.resident.push_back(id);
        const Address begin = next_;
        if (is_new)
          group.arrivals.push_back(
              {id, {begin, next_ += round_up(context_.module.buffers[id].bytes, 16)}});
      }
    }
  }

  const ScheduleContext& context_;
  Random random_;
  std::vector<PlannedGroup> groups_;
  std::map<BufferId, bool> kept_;
  Address next_{context_.settings.scratchpad.size / 2};
};

Program randomly_scheduled(const Model& model, uint64_t seed) {
  const Settings settings =
      machine({"scratchpad.size=8MiB", "vector.lanes=4",
               seed % 4 == 0 ? "matrix.depthwise=false" : "matrix.depthwise=true"});
  Failures failures;
  KernelModule module =
      lower_graph(after_transforms(model.graph, {}, {}), settings, true, failures);
  fold_copies(module);
  verify(module);
  const ScheduleContext context(module, settings);
  const Schedule schedule = schedule_of(context, RandomPlanner(context, seed).plan());
  verify(schedule, module);
  const Allocation allocation = allocate(module, schedule, failures);
  return generate_program(module, {schedule, allocation}, settings, {}, failures).value();
}

/// `TILESIM_SEEDS` asks for more.
uint64_t seeds() {
  const char* given = std::getenv("TILESIM_SEEDS");
  return given != nullptr ? std::stoull(given) : 450;
}

bool has_transients(const Program& program) { return !program.parts.empty(); }

TEST(FusedValues, AreThoseWithoutFusionUnderAnySchedule) {
  uint64_t fused = 0;
  for (uint64_t seed = 0; seed < seeds() && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    const Model model = random_network(seed);
    const Tensors expected = unfused_tensors_of(model);
    EXPECT_NO_THROW({
      const Program program = randomly_scheduled(model, seed);
      fused += has_transients(program) ? 1 : 0;
      expect_same(tensors_of(program, model), expected, model);
    });
  }
  EXPECT_GT(fused, seeds() / 2);
}

TEST(FusedValues, AreThoseWithoutFusionAtAnySizeOfScratchpad) {
  uint64_t fused = 0;
  for (uint64_t seed = 0; seed < seeds() && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    const Model model = random_network(seed);
    const Tensors expected = unfused_tensors_of(model);
    EXPECT_NO_THROW({
      const Program program =
          model.compile({fmt::format("scratchpad.size={}", Random(seed).between(2500, 20000))});
      fused += has_transients(program) ? 1 : 0;
      expect_same(tensors_of(program, model), expected, model);
    });
  }
  EXPECT_GT(fused, seeds() / 4);
}

/// On such slow units the compiler divides even the smallest operators.
Changes slow_cores(uint64_t seed) {
  Changes changes = {fmt::format("cores={}", 2 + seed % 4),
                     "matrix.rows=2",
                     "matrix.cols=2",
                     "matrix.float_cycles=64",
                     "vector.lanes=1",
                     seed % 3 == 0 ? "scratchpad.size=6KiB" : "memory.device=lpddr4-2400"};
  for (const char* step : {"simple", "add", "multiply", "compare", "sum", "function"})
    changes.push_back(fmt::format("vector.{}_cycles=100", step));
  return changes;
}

TEST(FusedValues, AreThoseOfOneCoreOnAnyNumber) {
  uint64_t divided = 0;
  for (uint64_t seed = 0; seed < seeds() / 2 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    const Model model = random_network(seed);
    const Tensors expected = unfused_tensors_of(model);
    EXPECT_NO_THROW({
      const Program program = model.compile(slow_cores(seed));
      divided += program.cores > 1 ? 1 : 0;
      expect_same(tensors_of(program, model), expected, model);
    });
  }
  EXPECT_GT(divided, seeds() / 3);
}

TEST(FusedValues, AreAllDumpedFromAStoredProgramAndFromItsText) {
  for (uint64_t seed = 0; seed < 24; ++seed) {
    SCOPED_TRACE(seed);
    const Model model = random_network(seed);
    const Program program =
        seed % 2 == 0 ? randomly_scheduled(model, seed) : model.compile(slow_cores(seed));
    const Tensors expected = unfused_tensors_of(model);
    for (const Program& copy :
         {load_program(save_program(program)), assemble(disassemble(program))}) {
      EXPECT_EQ(copy.parts, program.parts);
      EXPECT_EQ(copy.groups, program.groups);
      expect_same(tensors_of(copy, model), expected, model);
    }
  }
}

}  // namespace
}  // namespace tilesim::test
