#pragma once

#include "compiler/import/blocks/attention.h"
#include "compiler/import/workload/config.h"
#include "compiler/import/workload/weights.h"

namespace tilesim::workload {

// The most that a configuration may ask for.
inline constexpr int64_t kMostLayers = 256;
inline constexpr int64_t kMostHeads = 1 << 10;
inline constexpr int64_t kMostWidth = 1 << 18;
/// Of a vocabulary, a table of positions or a list of classes.
inline constexpr int64_t kMostEntries = 1 << 22;

enum class Nonlinearity : uint8_t { gelu, tanh_gelu, silu, relu, tanh };

Nonlinearity nonlinearity_of(Config& config, std::string_view key, std::string_view fallback);

/// The size of each of so many heads.
int64_t head_size(int64_t width, int64_t heads);

/// Builds a model from the modules that Hugging Face's are made of. Each is a row of the report
/// under its own name, which is also that of its weights and of its result in a dump.
class Layers {
 public:
  /// Where a linear layer's parameters are, if not at NAME.weight as output and input channels.
  struct Stored {
    bool has_bias = true;
    bool transposed = false;
    std::string weight;
    std::string bias;
  };

  Layers(Graph& graph, Weights& weights, const WeightFormat& format, DataType activations)
      : graph_(graph), weights_(weights), format_(format), activations_(activations) {}

  [[nodiscard]] DataType activations() const { return activations_; }
  [[nodiscard]] Dims shape(TensorId id) const { return graph_.tensors[id].type.shape; }
  [[nodiscard]] NodeBuilder row(const std::string& name, std::string op) const {
    return {graph_, name, std::move(op)};
  }

  [[nodiscard]] std::optional<TensorId> input(std::string_view name) const;
  /// It has the type of the activations.
  TensorId parameter(const std::string& name, const Dims& shape);
  TensorId named(const std::string& name, TensorId id);
  void output(const std::string& name, TensorId id) { graph_.outputs.push_back(named(name, id)); }

  TensorId linear(const std::string& name, TensorId x, int64_t outputs, const Stored& stored,
                  std::optional<DataType> result = {});
  TensorId linear(const std::string& name, TensorId x, int64_t outputs) {
    return linear(name, x, outputs, {true});
  }
  TensorId embedding(const std::string& name, TensorId ids, const Dims& table);
  /// Adds the table's rows from `first` on to the tokens of `x`.
  TensorId add_positions(const std::string& name, TensorId x, int64_t entries, int64_t first);
  TensorId layer_norm(const std::string& name, TensorId x, double epsilon);
  TensorId rms_norm(const std::string& name, TensorId x, double epsilon);
  TensorId activation(const std::string& name, TensorId x, Nonlinearity function);
  TensorId sum(const std::string& name, TensorId a, TensorId b);
  [[nodiscard]] TensorId token(const std::string& name, TensorId x, int64_t position) const;

  /// With the heads side by side again.
  TensorId attention(const std::string& name, const Attention& attention);
  /// The same for a layer of a decoder, which first appends its keys and values to its cache.
  TensorId causal_attention(const std::string& name, int64_t layer, Attention attention);
  /// Ends a decoder: its outputs are the logits, the next token and the caches.
  void choose_token(TensorId logits);

 private:
  TensorId constant(const std::string& name, DataType type, const Dims& shape,
                    const SharedBytes& bytes);

  Graph& graph_;
  Weights& weights_;
  const WeightFormat& format_;
  DataType activations_;
  std::map<std::string, TensorId> constants_;
  std::vector<TensorId> presents_;
};

/// "past_key_values.3.key"
std::string past_name(int64_t layer, std::string_view part);

}  // namespace tilesim::workload
