#pragma once

#include "isa/program/memory_image.h"
#include "sim/runtime/run.h"

namespace tilesim {

/// Makes the runs of one batch in this process. They share the decoded code and the memory, in
/// which only what a run has overwritten is put back.
class Runner : private Listener {
 public:
  Runner(const Program& program, const Settings& machine, const Batch& batch,
         const RunRequest& request)
      : program_(program), machine_(machine), batch_(batch), request_(request) {}

  /// Fills in the result's report and dump. Returns the dense bytes of each output.
  std::vector<Bytes> first_run(RunResult& result);
  /// `listeners` take the place of the request's.
  std::vector<Bytes> later_run(int64_t run, std::vector<Listener*> listeners);

 private:
  void on_write(const DynamicInstruction& inst, const Tile& tile, ByteView elements) override;
  /// `which` goes in front of a fault's message.
  void simulate_with(RunOptions options, std::string_view which);
  [[nodiscard]] std::vector<Bytes> outputs() const;

  const Program& program_;
  const Settings& machine_;
  const Batch& batch_;
  const RunRequest& request_;
  DecodedCode decoded_;
  std::optional<MemoryImage> memory_;
  std::optional<AddressRange> overwritten_;
};

}  // namespace tilesim
