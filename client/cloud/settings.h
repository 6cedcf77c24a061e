#pragma once

#include <string>

#include "common/settings.h"

namespace rengo::client {

struct CloudSettings {
  // Declares client.cloud (--cloud) and client.cloud_url (--cloud-url).
  void declare(Settings& settings);

  bool is_on() const { return name != "off"; }
  // `url`, or else the address that the cloud documents. Empty while it is off.
  std::string metadata_url() const;

  std::string name = "off";
  std::string url;
};

}  // namespace rengo::client
