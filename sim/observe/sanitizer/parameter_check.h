#pragma once

#include "sim/observe/sanitizer/findings.h"

namespace tilesim {

/// Finds parameter loads that do not start at a declared block, and instructions that read a block
/// with the fields of another. Both come from a base register that holds something else by now.
class ParameterCheck {
 public:
  ParameterCheck(const Program& program, const Regions& regions, Findings& findings);

  /// Before the machine looks at the block, which may fault.
  void on_fetch(const DynamicInstruction& inst);
  void on_issue(const DynamicInstruction& inst);

 private:
  struct Loaded {
    const BlockDecl* block = nullptr;
    Actor loader;
  };

  [[nodiscard]] Site site_of(const DynamicInstruction& inst, Address address, int64_t bytes) const;

  const Regions& regions_;
  Findings& findings_;
  std::map<Address, const BlockDecl*> blocks_;
  std::array<Actor, kRegisterCount> setters_;
  std::array<Loaded, kParamRegisterCount> loaded_;
};

}  // namespace tilesim
