// The readers of Settings: TOML files, the environment and --set.

#include <toml++/toml.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <sstream>

#include "common/files.h"
#include "common/json.h"
#include "common/log.h"
#include "common/settings.h"

namespace rengo {
namespace {

constexpr std::size_t kMaxSettingsBytes = kMiB;
// The TOML parser recurses once for each part of a dotted key.
constexpr std::size_t kMaxLineBytes = 4096;
constexpr std::string_view kPairSeparators = " \t\r\n,;";

struct Leaf {
  std::string key;
  std::string value;
  bool is_scalar = true;
};

void flatten(const toml::table& table, const std::string& prefix, std::vector<Leaf>& leaves) {
  for (const auto& [name, node] : table) {
    const std::string key = prefix + std::string(name.str());
    if (node.is_table()) {
      flatten(*node.as_table(), key + ".", leaves);
    } else if (node.is_string()) {
      leaves.push_back({key, node.as_string()->get()});
    } else if (node.is_number()) {
      leaves.push_back({key, node.is_integer()
                                 ? std::to_string(node.as_integer()->get())
                                 : fmt::format("{}", node.as_floating_point()->get())});
    } else {
      std::ostringstream text;
      text << toml::node_view<const toml::node>(node);
      leaves.push_back({key, text.str(), node.is_boolean()});
    }
  }
}

void flatten(const Json& object, const std::string& prefix, std::vector<Leaf>& leaves) {
  for (const auto& item : object.items()) {
    const Json& value = item.value();
    if (value.is_object()) {
      flatten(value, prefix + item.key() + ".", leaves);
    } else {
      leaves.push_back({prefix + item.key(),
                        value.is_string() ? value.get<std::string>() : dump_json(value),
                        !value.is_array() && !value.is_null()});
    }
  }
}

// Where an unquoted value ends: at the separator before the next "key =", or with the text.
std::size_t end_of_value(std::string_view text) {
  for (auto equals = text.find('='); equals != text.npos; equals = text.find('=', equals + 1)) {
    const auto key_end = text.substr(0, equals).find_last_not_of(" \t");
    const auto separator = text.find_last_of(kPairSeparators, key_end);
    if (separator < key_end && key_end != text.npos) return separator;
  }
  return text.size();
}

std::string_view take_value(std::string_view& text, std::string_view key, std::string_view origin) {
  const auto start = text.find_first_not_of(" \t");
  if (start != text.npos && (text[start] == '"' || text[start] == '\'')) {
    const auto close = text.find(text[start], start + 1);
    if (close == text.npos)
      throw UsageError("{}: close the quote in the value of {}", origin, excerpt(key));
    const std::string_view value = text.substr(start + 1, close - start - 1);
    text.remove_prefix(close + 1);
    return value;
  }
  const std::string_view value = text.substr(0, end_of_value(text));
  text.remove_prefix(value.size());
  return trim(value.substr(0, value.find_last_not_of(kPairSeparators) + 1));
}

std::vector<Leaf> split_pairs(std::string_view text, std::string_view origin) {
  std::vector<Leaf> leaves;
  while (text.find_first_not_of(kPairSeparators) != text.npos) {
    text.remove_prefix(text.find_first_not_of(kPairSeparators));
    const auto equals = text.find('=');
    if (equals == text.npos) {
      throw UsageError("{}: {} has no value; write KEY=VALUE", origin, excerpt(text));
    }
    const std::string key(trim(text.substr(0, equals)));
    text.remove_prefix(equals + 1);
    leaves.push_back({key, std::string(take_value(text, key, origin))});
  }
  return leaves;
}

}  // namespace

void Settings::load_toml(std::string_view text, std::string_view origin) {
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) {
    throw UsageError("{} is in UTF-16; save it as UTF-8", origin);
  }
  std::string lines;
  // Old editors end a line with a lone CR, which TOML does not allow.
  for (const std::string_view piece : split(without_bom(text), '\r')) {
    if (!lines.empty() && !piece.starts_with('\n')) lines += '\n';
    lines += piece;
  }
  for (const std::string_view line : split(lines, '\n')) {
    if (line.size() > kMaxLineBytes) {
      throw UsageError("{} has a line over the limit of {} bytes; shorten it", origin,
                       kMaxLineBytes);
    }
  }
  std::vector<Leaf> leaves;
  try {
    flatten(toml::parse(lines), "", leaves);
  } catch (const toml::parse_error& error) {
    throw UsageError("{} line {} is not valid TOML ({}); write key = value, with text in quotes",
                     origin, error.source().begin.line, error.description());
  }
  for (const Leaf& leaf : leaves) {
    if (!leaf.is_scalar && !settings_[index_of(leaf.key, origin)].is_list)
      refuse(leaf.key, leaf.value, origin);
    set(leaf.key, leaf.value, origin);
  }
}

void Settings::load_file(const std::string& path) {
  try {
    load_toml(read_file(path, kMaxSettingsBytes), path);
  } catch (const Error& error) {
    throw UsageError("{}", error.what());
  }
}

void Settings::load_environment(std::string_view other) {
  std::vector<std::string> names;
  for (const Setting& setting : settings_) names.push_back(setting.environment_name());
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const std::string name(text.substr(0, text.find('=')));
    const std::string_view value = trim(text.substr(std::min(name.size() + 1, text.size())));
    const auto in_its_section = [&](const Setting& setting) {
      return name.starts_with("RENGO_" + upper_case(split(setting.key, '.')[0]) + "_");
    };
    if (value.empty() || name == other) continue;
    if (const auto known = std::find(names.begin(), names.end(), name); known != names.end()) {
      set(settings_[known - names.begin()].key, value, "$" + name);
    } else if (std::any_of(settings_.begin(), settings_.end(), in_its_section)) {
      // Only a warning: Kubernetes makes variables such as RENGO_SERVER_PORT from service names.
      log::warning("ignoring the unknown setting ${}; did you mean ${}?", name,
                   nearest_word(name, names));
    }
  }
}

void Settings::load_overrides(std::string_view text, std::string_view origin) {
  std::vector<Leaf> leaves;
  if (trim(text).starts_with('{')) {
    try {
      flatten(parse_json(text), "", leaves);
    } catch (const Error& error) {
      throw UsageError("{}: {}; give a JSON object or KEY=VALUE pairs", origin, error.what());
    }
  } else {
    leaves = split_pairs(text, origin);
  }
  for (const Leaf& leaf : leaves) {
    if (!leaf.is_scalar && !settings_[index_of(leaf.key, origin)].is_list)
      refuse(leaf.key, leaf.value, origin);
    set(leaf.key, leaf.value, origin);
  }
}

}  // namespace rengo
