#include "sim/observe/html/document.h"

#include <array>
#include <nlohmann/json.hpp>

#include "isa/base/text.h"

namespace tilesim {
namespace {

using namespace std::string_view_literals;

struct Asset {
  std::string_view name;
  std::string_view text;
};

constexpr std::array kAssets = {
#include "page_assets.inc"
};

std::string_view asset(std::string_view name) {
  return kAssets.at(index_of(name, names_of(kAssets, &Asset::name), "asset")).text;
}

/// Only a '<' can end a script element, and in JSON it lies in a string, where it has an escape.
std::string inert(std::string_view json) {
  std::string text;
  for (const char c : json) {
    if (c == '<') {
      text += "\\u003c";
    } else {
      text += c;
    }
  }
  return text;
}

std::string document(std::string_view name, std::string_view json) {
  std::string page;
  std::string_view rest = asset(name);
  for (size_t open = rest.find("{{"); open != std::string_view::npos; open = rest.find("{{")) {
    const size_t close = rest.find("}}", open);
    const std::string_view wanted = rest.substr(open + 2, close - open - 2);
    page += rest.substr(0, open);
    if (wanted == "data") {
      page += inert(json);
    } else if (wanted.ends_with(".html")) {
      page += document(wanted, json);
    } else {
      page += asset(wanted);
    }
    rest.remove_prefix(close + 2);
  }
  return page += rest;
}

}  // namespace

std::string page_of(std::string_view name, const PageHeading& heading,
                    nlohmann::ordered_json data) {
  data["subject"] = heading.subject;
  data["machine"] = heading.machine;
  return document(name,
                  data.dump(-1, ' ', false, nlohmann::ordered_json::error_handler_t::replace));
}

}  // namespace tilesim
