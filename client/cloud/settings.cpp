#include "client/cloud/settings.h"

namespace rengo::client {

void CloudSettings::declare(Settings& settings) {
  settings
      .add_choice("client.cloud", name, {"off", "gce", "aws", "azure"},
                  "Watch this cloud's preemption notice, and stop on it as on SIGTERM")
      .with_flag("--cloud");
  settings
      .add("client.cloud_url", url,
           "The base URL of the cloud's metadata service; empty for the one that it documents")
      .with_flag("--cloud-url");
}

std::string CloudSettings::metadata_url() const {
  if (!is_on()) return {};
  if (!url.empty()) return url;
  return name == "gce" ? "http://metadata.google.internal" : "http://169.254.169.254";
}

}  // namespace rengo::client
