#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace rengo {

struct Setting {
  // Also offers the setting as a command-line flag, such as "-g,--games".
  Setting& with_flag(std::string names);
  // For text: its items are kept apart by commas, its flag may be repeated, and an array gives it.
  Setting& as_list();
  // For text: its value is never shown.
  Setting& as_secret();
  // For text: a login before its "@" is never shown.
  Setting& as_url();

  std::string value() const;    // as TOML writes it
  std::string allowed() const;  // for people
  std::string environment_name() const;

  std::string key;  // "section.name", in lower case
  std::string help;
  std::variant<int*, std::int64_t*, double*, bool*, std::string*> target;
  double min = 0;
  double max = 0;
  std::vector<std::string> choices;
  std::string flag;
  std::string default_value;
  std::string origin = "default";
  bool is_list = false;
  bool is_secret = false;
  bool is_url = false;
};

// A program's settings. Each is declared once, bound to a member of the caller's struct whose value
// at that moment is the default. Sources apply in the order in which they are given, and a bad key
// or value throws a UsageError.
class Settings {
 public:
  Setting& add(std::string key, int& target, int min, int max, std::string help);
  Setting& add(std::string key, std::int64_t& target, std::int64_t min, std::int64_t max,
               std::string help);
  Setting& add(std::string key, double& target, double min, double max, std::string help);
  Setting& add(std::string key, bool& target, std::string help);
  Setting& add(std::string key, std::string& target, std::string help);
  Setting& add_choice(std::string key, std::string& target, std::vector<std::string> choices,
                      std::string help);

  // `origin` is shown to people: a file's name, "preset tiny", "--set".
  void set(std::string_view key, std::string_view value, std::string_view origin);
  void load_toml(std::string_view text, std::string_view origin);
  void load_file(const std::string& path);
  // RENGO_SECTION_NAME for each "section.name". The variable `other` is known to be no setting.
  void load_environment(std::string_view other = {});
  // "a.b=1", several such pairs apart by commas or spaces, or a JSON object.
  void load_overrides(std::string_view text, std::string_view origin);

  const std::deque<Setting>& all() const { return settings_; }
  const Setting& find(std::string_view key) const;

  // The values in force and their origins, as TOML that load_toml reads back, or as JSON.
  std::string to_toml() const;
  std::string to_json() const;
  // The reference table, in Markdown.
  std::string to_reference() const;

 private:
  Setting& declare(Setting setting);
  std::size_t index_of(std::string_view key, std::string_view origin) const;
  [[noreturn]] void refuse(std::string_view key, std::string_view value,
                           std::string_view origin) const;

  std::deque<Setting> settings_;
};

}  // namespace rengo
