#pragma once

#include <map>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "common/bytes.h"
#include "common/error.h"
#include "common/text.h"

// JSON for structs that list their members once:
//
//   void fields(auto&& field) { field("id", id); field("epoch", epoch); }
//
// An enum needs a function enum_names(E) that returns its names in order. Reading ignores unknown
// fields and needs every field that is not a std::optional. Slow to compile: not for headers.
namespace rengo {

using Json = nlohmann::json;

constexpr int kMaxJsonDepth = 32;
constexpr int kMaxJsonValues = 400000;

// Throws an Error for malformed text, or past either limit.
Json parse_json(std::string_view text);
// Never fails: bytes that are not UTF-8 are replaced.
std::string dump_json(const Json& json, int indent = -1);

namespace json_detail {

template <typename T, template <typename...> typename Template>
constexpr bool kIs = false;
template <template <typename...> typename Template, typename... Args>
inline constexpr bool kIs<Template<Args...>, Template> = true;

template <typename T>
concept HexId = requires(T id) {
  id.hex();
};

void expect(bool condition, const std::string& path, std::string_view what);

template <typename T>
void read(const Json& json, T& out, const std::string& path);

template <typename T>
void read_text(const std::string& text, T& out, const std::string& path) {
  try {
    if constexpr (std::is_enum_v<T>) {
      const auto names = enum_names(T{});
      const auto found = std::find(names.begin(), names.end(), text);
      if (found == names.end()) throw Error("{} is not known to this version", excerpt(text));
      out = static_cast<T>(found - names.begin());
    } else if constexpr (std::is_same_v<T, Binary>) {
      out.bytes = from_base64(text);
    } else if constexpr (HexId<T>) {
      out = T::parse(text);
    } else {
      out = text;
    }
  } catch (const Error& error) {
    throw Error("JSON field {}: {}", excerpt(path), error.what());
  }
}

template <typename T>
void read_object(const Json& json, T& out, const std::string& path) {
  expect(json.is_object(), path, "an object");
  const std::string prefix = path.empty() ? path : path + ".";
  if constexpr (kIs<T, std::map>) {
    for (const auto& item : json.items()) read(item.value(), out[item.key()], prefix + item.key());
  } else {
    static const Json missing;
    out.fields([&](const char* name, auto& member) {
      const auto found = json.find(name);
      read(found == json.end() ? missing : *found, member, prefix + name);
    });
  }
}

template <typename T>
void read(const Json& json, T& out, const std::string& path) {
  if constexpr (kIs<T, std::optional>) {
    if (!json.is_null()) read(json, out.emplace(), path);
  } else if constexpr (std::is_same_v<T, bool>) {
    expect(json.is_boolean(), path, "true or false");
    out = json.get<bool>();
  } else if constexpr (std::is_integral_v<T>) {
    expect(json.is_number_unsigned()
               ? std::in_range<T>(json.get<std::uint64_t>())
               : json.is_number_integer() && std::in_range<T>(json.get<std::int64_t>()),
           path, "a whole number in range");
    out = json.get<T>();
  } else if constexpr (std::is_floating_point_v<T>) {
    expect(json.is_number(), path, "a number");
    out = json.get<T>();
  } else if constexpr (std::is_enum_v<T> || HexId<T> || std::is_same_v<T, Binary> ||
                       std::is_same_v<T, std::string>) {
    expect(json.is_string(), path, "a string");
    read_text(json.get_ref<const std::string&>(), out, path);
  } else if constexpr (kIs<T, std::vector>) {
    expect(json.is_array(), path, "an array");
    out.clear();
    for (const Json& item : json) read(item, out.emplace_back(), path + "[]");
  } else {
    read_object(json, out, path);
  }
}

}  // namespace json_detail

template <typename T>
T json_as(const Json& json) {
  T value{};
  json_detail::read(json, value, "");
  return value;
}

template <typename T>
Json as_json(const T& value) {
  using json_detail::kIs;
  if constexpr (kIs<T, std::optional>) {
    return value ? as_json(*value) : Json();
  } else if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, std::string>) {
    return value;
  } else if constexpr (std::is_enum_v<T>) {
    return enum_names(value)[static_cast<std::size_t>(value)];
  } else if constexpr (json_detail::HexId<T>) {
    return value.hex();
  } else if constexpr (std::is_same_v<T, Binary>) {
    return to_base64(value.bytes);
  } else if constexpr (kIs<T, std::vector>) {
    Json array = Json::array();
    for (const auto& item : value) array.push_back(as_json(item));
    return array;
  } else {
    Json object = Json::object();
    const auto write = [&](const auto& name, const auto& member) {
      object[name] = as_json(member);
    };
    if constexpr (kIs<T, std::map>) {
      for (const auto& [name, member] : value) write(name, member);
    } else {
      // One list of fields serves reading too, so it cannot be const.
      const_cast<T&>(value).fields(write);
    }
    return object;
  }
}

}  // namespace rengo
