#pragma once

// Loading the compiled files of tests/fixtures/ethosu/, and changed copies of them.

#include "isa/base/file.h"
#include "isa/program/offload.h"
#include "sim/runtime/session.h"
#include "tests/support/common.h"
#include "tests/support/ethosu_stream.h"

namespace tilesim::test::compiled {

using ethosu::Port;
using ethosu::StreamWriter;
using ::testing::ElementsAre;
using Words = std::vector<uint32_t>;

inline std::string path_of(const std::string& name) {
  return source_path("tests/fixtures/ethosu/" + name);
}
inline Bytes fixture(const std::string& name) { return read_file(path_of(name)); }

inline Session load(const Bytes& file, const SessionOptions& options = {},
                    const std::vector<Array>& arrays = {}) {
  const auto inputs = [&](auto names, auto /*ids*/, auto /*initializers*/) {
    GivenInputs given(names.size());
    for (size_t i = 0; i < arrays.size(); ++i) given.at(i) = GivenInput{"given", arrays[i]};
    return given;
  };
  Session session = Session::load(source_of("file", file), options, inputs);
  session.bind_inputs();
  return session;
}

inline std::string refusal(const Bytes& file, const SessionOptions& options = {}) {
  return error_of([&] { load(file, options); });
}

inline std::vector<const NpuCall*> npu_calls(const Session& session) {
  std::vector<const NpuCall*> calls;
  for (const Call& call : session.program().offload->calls) {
    if (const auto* npu = std::get_if<NpuCall>(&call.work)) calls.push_back(npu);
  }
  return calls;
}

inline Bytes replaced(Bytes file, std::string_view text, std::string_view with) {
  std::ranges::copy(with, &file.at(as_text(file).find(text)));
  return file;
}

/// Each call, as "NPU" or as the kinds of its operators.
inline std::vector<std::string> calls_of(const Session& session) {
  std::vector<std::string> calls;
  for (const Call& call : session.program().offload->calls) {
    const auto* cpu = std::get_if<Program>(&call.work);
    calls.push_back(cpu == nullptr ? "NPU" : join(cpu->operators, " ", &OperatorDecl::op));
  }
  return calls;
}

inline constexpr uint32_t kU55With128Macs = 0x1807;

/// As Vela's driver_actions.py lays it out.
inline Bytes cop1(const Words& stream, uint32_t configuration = kU55With128Macs) {
  Words words{0x31504F43,
              0x100001,
              configuration,
              0x10060000,
              5,
              5,
              5,
              2 | static_cast<uint32_t>(stream.size()) << 16};
  words.insert(words.end(), stream.begin(), stream.end());
  return copy_of(bytes_of(words));
}

}  // namespace tilesim::test::compiled
