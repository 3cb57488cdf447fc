#pragma once

#include <map>

#include "compiler/codegen/sequential_code.h"
#include "compiler/kernel/body.h"

namespace tilesim {

/// Two trips would save less code than a loop adds.
inline constexpr int64_t kFewestTrips = 3;

/// Collects sequential code. It throws an InputError once that would execute too many instructions.
class CodeBuilder {
 public:
  /// Begins a section with this operator, unless the last one of this stage did.
  void begin_section(size_t owner, size_t stage = 0);
  /// The operator that the next instructions belong to. Each has parameter blocks of its own.
  void set_owner(size_t owner) { owner_ = owner; }
  /// Bytes of a buffer that a dump puts together, and the memory that their slot lies in.
  struct Part {
    PartDecl declared;
    Space space = Space::scratchpad;
  };
  /// An instruction whose result goes to the slot of one of these gets that part.
  std::vector<Part>& parts() { return parts_; }

  void emit(const Primitive& primitive);

  /// `emit_trip` must give the same instructions for every trip, but for addresses that advance
  /// evenly. It is asked for the first trip, for the second to learn the advances, and for the last
  /// to verify them: a std::logic_error says if that differs. `emit_rest` gives as much of a
  /// further trip as there is.
  void loop(
      int64_t trips, const std::function<void(int64_t)>& emit_trip,
      const std::function<void()>& emit_rest = [] {});

  /// A loop for each of `counts`, outermost first. With `ends_differ`, the first and the last
  /// position may have instructions of their own.
  void loops(const Dims& counts, const std::function<void(const Dims&)>& emit_position,
             bool ends_differ = false);

  SequentialCode finish() && { return std::move(code_); }

 private:
  CodeSequence& current() { return code_.back().code; }
  void append(CodeItem item);
  /// What `emit_part` gives, which is not appended.
  CodeSequence aside(const std::function<void()>& emit_part);

  SequentialCode code_;
  int64_t executed_ = 0;
  size_t owner_ = 0;
  std::vector<Part> parts_;
  std::map<std::tuple<size_t, std::string_view, Bytes>, size_t> blocks_;
};

}  // namespace tilesim
