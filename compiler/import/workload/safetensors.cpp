#include "compiler/import/workload/safetensors.h"

#include <algorithm>
#include <filesystem>

#include "compiler/import/workload/config.h"
#include "isa/base/error.h"
#include "isa/base/file.h"

namespace tilesim::workload {
namespace {

constexpr uint64_t kMostHeaderBytes = 100'000'000;  // the format's own limit
constexpr std::array<std::pair<std::string_view, DataType>, 3> kFloatNames = {
    {{"F32", DataType::float32}, {"F16", DataType::float16}, {"BF16", DataType::bfloat16}}};

std::set<std::string> shards_in(const std::string& index) {
  Config config(as_text(read_file(index)));
  std::set<std::string> names;
  for (const std::string& key : config.keys("weight_map.")) {
    const std::string& name = *names.insert(config.text(key)).first;
    if (name.find('/') == std::string::npos) continue;
    throw InputError("{} is '{}'; accepted: a file in the same folder", printable(key),
                     printable(name));
  }
  if (names.empty()) throw InputError("weight_map is missing; accepted: a file for each tensor");
  return names;
}

std::vector<std::string> spellings(const std::string& name) {
  std::vector<std::string> all = {name};
  for (const auto& [now, once] :
       {std::pair<std::string_view, const char*>{"weight", "gamma"}, {"bias", "beta"}}) {
    if (name.ends_with(now)) all.push_back(name.substr(0, name.size() - now.size()) + once);
  }
  for (size_t i = 0, count = all.size(); i < count; ++i)
    all.push_back(all[i].substr(name.find('.') + 1));
  return all;
}

}  // namespace

Safetensors::Safetensors(const std::string& folder) {
  std::set<std::string> names = {"model.safetensors"};
  std::error_code ignored;
  if (!std::filesystem::exists(folder + "/model.safetensors", ignored)) {
    const std::string index = folder + "/model.safetensors.index.json";
    if (!std::filesystem::exists(index, ignored)) return;
    names = with_context(files_.emplace_back(index), [&] { return shards_in(index); });
  }
  for (const std::string& name : names) {
    const SharedBytes file = map_file(files_.emplace_back(std::filesystem::path(folder) / name));
    with_context(printable(name), [&] { read(file); });
  }
}

void Safetensors::read(const SharedBytes& file) {
  const ByteView all = file;
  const uint64_t length = all.size() < 8 ? UINT64_MAX : load_as<uint64_t>(all.data());
  if (length > kMostHeaderBytes || length > all.size() - 8) {
    throw InputError("{} ({} bytes); accepted: a safetensors file",
                     as_text(all).starts_with("version https://git-lfs")
                         ? "it is a Git LFS pointer, without the weights"
                         : "it is damaged or cut short",
                     all.size());
  }
  Config header(as_text(all.subspan(8, length)));
  const ByteView data = all.subspan(8 + length);
  for (const std::string& key : header.keys("")) {
    constexpr std::string_view kType = ".dtype";
    if (!key.ends_with(kType) || key.starts_with("__metadata__")) continue;
    const std::string name = key.substr(0, key.size() - kType.size());
    const int64_t begin = header.integer(name + ".data_offsets.0", 0, kMaxMemoryBytes);
    const int64_t end = header.integer(name + ".data_offsets.1", begin, kMaxMemoryBytes);
    if (end > std::ssize(data)) {
      throw InputError("it is cut short: '{}' ends at byte {} of {}", printable(name), end,
                       data.size());
    }
    Stored stored{header.text(key), {}, file.sharing(data.subspan(begin, end - begin))};
    for (std::string size;
         header.has(size = fmt::format("{}.shape.{}", name, stored.shape.size()));) {
      stored.shape.push_back(header.integer(size, 0, kMaxMemoryBytes));
    }
    if (!tensors_.emplace(name, std::move(stored)).second) {
      throw InputError("'{}' is in an earlier file too; accepted: one value", printable(name));
    }
  }
}

Safetensors::Entry Safetensors::find(const std::string& name, const Dims& shape) const {
  for (const std::string& spelling : spellings(name)) {
    const auto found = tensors_.find(spelling);
    if (found == tensors_.end()) continue;
    const auto& [type, sizes, bytes] = found->second;
    const auto* known =
        std::ranges::find(kFloatNames, type, &decltype(kFloatNames)::value_type::first);
    if (known == kFloatNames.end() || !std::ranges::equal(sizes, shape) ||
        std::ssize(bytes) != shape.product() * size_of(known->second)) {
      throw InputError(
          "tensor '{}' is {}{} in {} bytes; accepted by config.json: {} of F32, F16 or BF16",
          spelling, printable(type), bracketed(sizes), bytes.size(), bracketed(shape));
    }
    return {known->second, bytes};
  }
  throw InputError("the safetensors lack '{}', which config.json calls for", name);
}

}  // namespace tilesim::workload
