#include "server/run/names.h"

namespace rengo::server {
namespace {

constexpr std::string_view kBirds =
    "albatross auk avocet bittern bulbul bunting buzzard condor coot cormorant crane crow cuckoo "
    "curlew dipper dove dunlin eagle egret eider falcon finch flamingo fulmar gannet godwit goose "
    "grebe grouse gull harrier hawk heron hoopoe ibis jay kestrel kite lapwing lark linnet magpie "
    "martin merlin oriole osprey owl pelican petrel pipit plover puffin quail raven robin rook "
    "shrike snipe stork swan swift tern thrush wren";

}  // namespace

std::string network_name(int generation, const Sha256& hash) {
  const std::vector<std::string_view> birds = split_words(kBirds);
  return fmt::format("{:06}-{}", generation, birds[hash.data[0] % birds.size()]);
}

}  // namespace rengo::server
