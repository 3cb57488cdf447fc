#include "compiler/ops/verify.h"

#include "compiler/graph/op_view.h"
#include "tests/support/small_network.h"

namespace tilesim::test {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

/// Its nodes are CONV_2D 't2', DEPTHWISE_CONV_2D 't4', ADD 't5' and SOFTMAX 't6'.
class GraphVerifier : public ::testing::Test {
 protected:
  void expect_broken(const std::string& reason) const {
    EXPECT_THAT([&] { verify(graph_); }, ThrowsMessage<std::logic_error>(HasSubstr(reason)));
  }

  Graph graph_ = small_network().graph;
};

TEST_F(GraphVerifier, AcceptsASoundGraph) { EXPECT_NO_THROW(verify(graph_)); }

TEST_F(GraphVerifier, FindsAUseBeforeTheDefinition) {
  std::swap(graph_.nodes[0], graph_.nodes[1]);
  expect_broken("at DEPTHWISE_CONV_2D 't4': tensor 't2' is used before it has a value");
}

TEST_F(GraphVerifier, FindsASecondDefinition) {
  graph_.nodes[2].outputs = graph_.nodes[0].outputs;
  expect_broken("at ADD 't5': tensor 't2' gets a value twice");
}

TEST_F(GraphVerifier, FindsAnOutputThatNothingGives) {
  graph_.nodes.pop_back();
  expect_broken("the graph is broken: tensor 't6' is used before it has a value");
}

TEST_F(GraphVerifier, FindsATensorThatIsNotThere) {
  graph_.nodes[2].inputs[1] = 99;
  expect_broken("at ADD 't5': there is no tensor 99");
}

TEST_F(GraphVerifier, FindsTheWrongArity) {
  graph_.nodes[2].inputs.emplace_back(0);
  expect_broken("at ADD 't5': it has 3 inputs and 1 outputs; accepted: up to 2 and 1");
  graph_.nodes[2].inputs.resize(1);
  expect_broken("at ADD 't5': its input 1 is missing");
}

TEST_F(GraphVerifier, FindsAnotherOperatorsAttributes) {
  graph_.nodes[0].attributes = PoolAttributes();
  expect_broken("at CONV_2D 't2': its attributes are not those of its operator");
  const OpView op(graph_, graph_.nodes[0]);
  EXPECT_THROW(static_cast<void>(op.attributes<ConvAttributes>()), std::bad_variant_access);
}

TEST_F(GraphVerifier, FindsAShapeThatInferenceDoesNotGive) {
  sliding_of(graph_.nodes[1].attributes).same_padding = false;
  expect_broken("'t4': the output has shape [1, 16, 16, 24]; accepted: [1, 14, 14, 24]");
}

TEST_F(GraphVerifier, LeavesAUsersMistakeToBeReported) {
  graph_.tensors[graph_.outputs[0]].type.shape = {3};
  mark_malformed_nodes(graph_);
  EXPECT_EQ(graph_.nodes[2].problem, "");
  EXPECT_EQ(graph_.nodes[3].problem, "the output has shape [3]; accepted: [1, 16, 16, 24]");
  EXPECT_NO_THROW(verify(graph_));
}

}  // namespace
}  // namespace tilesim::test
