#include "client/state/network_cache.h"

#include <gtest/gtest.h>
#include <sys/resource.h>

#include <csignal>

#include "common/random.h"
#include "tests/support/errors.h"
#include "tests/support/loopback.h"
#include "tests/support/scratch.h"

namespace rengo::client {
namespace {

namespace fs = std::filesystem;
using ::testing::ElementsAre;
using testing::http_reply;

constexpr std::size_t kSize = 300'000;
constexpr std::size_t kThird = kSize / 3;

std::string noise(std::uint64_t seed) {
  Random random(seed);
  std::string bytes(kSize, '\0');
  for (char& byte : bytes) byte = static_cast<char>(random.below(256));
  return bytes;
}

// While it lives, this process can write no file beyond a size.
class SmallDisk {
 public:
  explicit SmallDisk(rlim_t bytes) {
    getrlimit(RLIMIT_FSIZE, &before_);
    const rlimit small{bytes, before_.rlim_max};
    setrlimit(RLIMIT_FSIZE, &small);
  }
  ~SmallDisk() {
    setrlimit(RLIMIT_FSIZE, &before_);
    std::signal(SIGXFSZ, handler_);
  }

 private:
  rlimit before_{};
  void (*handler_)(int) = std::signal(SIGXFSZ, SIG_IGN);
};

struct NetworkCacheTest : ::testing::Test {
  std::string whole() const { return http_reply(200, weights); }
  std::string part(std::size_t first, std::size_t end = kSize) const {
    return http_reply(206, weights.substr(first, end - first),
                      fmt::format("Content-Range: bytes {}-{}/{}\r\n", first, end - 1, kSize));
  }
  static std::string without_last(std::size_t count, const std::string& reply) {
    return reply.substr(0, reply.size() - count);
  }

  // "fetched", "wrong hash" or "failed", from a server that gives these replies in turn.
  std::string fetch(std::vector<std::string> replies) {
    const testing::LoopbackServer server(std::move(replies));
    protocol::Api api(protocol::make_http_transport({server.address()}));
    std::string outcome = "failed";
    progress.clear();
    try {
      const std::string bytes = cache.fetch(api, network, {}, [&](auto done, auto total) {
        EXPECT_EQ(total, kSize);
        progress.push_back(done);
      });
      outcome = bytes == weights ? "fetched" : "other bytes";
    } catch (const protocol::WrongHashError&) {
      outcome = "wrong hash";
    } catch (const protocol::ApiError&) {
    }
    asked_from.clear();
    for (const std::string& request : server.requests()) {
      const auto range = request.find("Range: bytes=");
      asked_from.push_back(range == request.npos ? 0 : std::stoul(request.substr(range + 13)));
    }
    return outcome;
  }

  void restart() { cache = NetworkCache(scratch.path(), kMiB); }
  void leave_partial(const std::string& bytes) const {
    fs::remove(cache.path_of(network.sha256));
    write_file_durably(cache.partial_path_of(network.sha256), bytes);
  }
  bool keeps_only(const fs::path& file, const std::string& bytes) const {
    return std::distance(fs::directory_iterator(file.parent_path()), {}) == 1 && fs::exists(file) &&
           read_file(file, kMiB) == bytes;
  }
  bool keeps_the_network() const { return keeps_only(cache.path_of(network.sha256), weights); }
  bool keeps_the_first(std::size_t count) const {
    return keeps_only(cache.partial_path_of(network.sha256), weights.substr(0, count));
  }

  const std::string weights = noise(1);
  const protocol::NetworkInfo network{"heron", sha256(weights), kSize};
  testing::ScratchFolder scratch;
  NetworkCache cache{scratch.path(), kMiB};
  std::vector<std::size_t> asked_from;  // for each request of the last fetch
  std::vector<std::int64_t> progress;
};

TEST_F(NetworkCacheTest, FetchesOnceAndAgainIfTheCopyIsDamaged) {
  EXPECT_EQ(fetch({whole()}), "fetched");
  EXPECT_TRUE(progress.size() > 2 && std::ranges::is_sorted(progress));
  EXPECT_EQ(progress.back(), kSize);
  restart();
  EXPECT_EQ(fetch({whole()}), "fetched");
  EXPECT_TRUE(asked_from.empty() && progress.empty());
  write_file_durably(cache.path_of(network.sha256), noise(2));
  EXPECT_EQ(fetch({whole()}), "fetched");
  EXPECT_TRUE(keeps_the_network());
}

TEST_F(NetworkCacheTest, GoesOnFromWhereItBrokeOffAlsoAfterARestart) {
  EXPECT_EQ(fetch({without_last(2 * kThird, whole())}), "failed");
  EXPECT_TRUE(keeps_the_first(kThird));
  EXPECT_EQ(fetch({without_last(kThird, part(kThird))}), "failed");
  restart();
  EXPECT_EQ(fetch({part(2 * kThird)}), "fetched");
  EXPECT_THAT(asked_from, ElementsAre(2 * kThird));
  EXPECT_EQ(progress.front(), 2 * kThird);
  EXPECT_TRUE(keeps_the_network());
}

TEST_F(NetworkCacheTest, ACancelKeepsWhatCame) {
  const testing::LoopbackServer server([&](const auto&, const testing::Peer& peer) {
    peer.send(without_last(2 * kThird, whole()));
    peer.await_close();
  });
  protocol::Api api(protocol::make_http_transport({server.address()}));
  std::stop_source stop;
  const auto on_progress = [&](auto done, auto) { return done == kThird && stop.request_stop(); };
  EXPECT_ERROR(cache.fetch(api, network, stop.get_token(), on_progress), "aborted");
  EXPECT_TRUE(keeps_the_first(kThird));
}

TEST_F(NetworkCacheTest, TakesTheRestInSeveralRangesOrNeedsNone) {
  leave_partial(weights.substr(0, kThird));
  EXPECT_EQ(fetch({part(kThird, 2 * kThird), part(2 * kThird)}), "fetched");
  EXPECT_THAT(asked_from, ElementsAre(kThird, 2 * kThird));
  leave_partial(weights);
  EXPECT_EQ(fetch({whole()}), "fetched");
  EXPECT_TRUE(asked_from.empty() && keeps_the_network());
}

TEST_F(NetworkCacheTest, ADamagedPartialFileIsFetchedAgainInTheSameCall) {
  leave_partial(noise(2).substr(0, kThird));
  EXPECT_EQ(fetch({part(kThird), whole()}), "fetched");
  EXPECT_THAT(asked_from, ElementsAre(kThird, 0));
  EXPECT_TRUE(keeps_the_network());
  for (const std::string& damaged :
       {noise(2), weights + "more", std::string(), weights.substr(0, kThird) + "damage"}) {
    leave_partial(damaged);
    EXPECT_EQ(fetch({whole()}), "fetched");
    EXPECT_TRUE(keeps_the_network()) << damaged.size();
  }
}

TEST_F(NetworkCacheTest, AFrontThatIgnoresRangeLosesNothing) {
  leave_partial(weights.substr(0, kThird));
  EXPECT_EQ(fetch({without_last(kSize - 10, whole())}), "failed");
  EXPECT_TRUE(keeps_the_first(kThird));
  EXPECT_EQ(fetch({without_last(kThird, whole())}), "failed");
  EXPECT_TRUE(keeps_the_first(2 * kThird));
  EXPECT_EQ(fetch({whole()}), "fetched");
  EXPECT_TRUE(keeps_the_network());

  for (const std::string& first :
       {"HTTP/1.1 200 Unsized\r\n\r\n" + weights, http_reply(416, ""), part(0), part(kThird + 1)}) {
    leave_partial(weights.substr(0, kThird));
    EXPECT_EQ(fetch({first, whole()}), "fetched");
    EXPECT_TRUE(keeps_the_network());
  }
}

TEST_F(NetworkCacheTest, AFrontsOwnPageNeitherJoinsNorDestroysThePartialFile) {
  leave_partial(weights.substr(0, kThird));
  for (const int status : {200, 206, 404, 416, 503}) {
    for (const std::string& page : {std::string("<p>Log in"), noise(2), noise(2) + "more"}) {
      EXPECT_EQ(fetch({http_reply(status, page, "Content-Type: text/html\r\n")}), "failed");
      EXPECT_TRUE(keeps_the_first(kThird)) << status << " " << page.size();
    }
  }
  EXPECT_EQ(fetch({http_reply(200, "Log in")}), "wrong hash");
  EXPECT_TRUE(keeps_the_first(kThird));
}

TEST_F(NetworkCacheTest, AWrongFileIsNotKept) {
  EXPECT_EQ(fetch({http_reply(200, noise(2))}), "wrong hash");
  EXPECT_TRUE(fs::is_empty(scratch.path() / "networks"));
}

TEST_F(NetworkCacheTest, WithAFullDiskItResumesAndServesFromMemoryAndWarnsOnce) {
  ::testing::internal::CaptureStderr();
  std::vector<std::string> outcomes;
  {
    const SmallDisk disk(kThird / 2);
    outcomes = {fetch({without_last(kThird, whole())}), fetch({part(2 * kThird)}),
                fetch({whole()})};
  }
  const std::string log = ::testing::internal::GetCapturedStderr();
  EXPECT_THAT(outcomes, ElementsAre("failed", "fetched", "fetched"));
  EXPECT_THAT(log, ::testing::HasSubstr("File too large; networks are used from memory"));
  EXPECT_EQ(std::ranges::count(log, '\n'), 1) << log;
  EXPECT_TRUE(fs::is_empty(scratch.path() / "networks"));
  EXPECT_EQ(fetch({whole()}), "fetched");
  EXPECT_TRUE(keeps_the_network());
}

TEST_F(NetworkCacheTest, TrimsOnlyItsOwnIdleFilesOldestFirst) {
  const auto hash_of = [&](int age) {
    return age == 7 ? network.sha256 : sha256(std::to_string(age));
  };
  const auto file_of = [&](int age) {
    return age % 2 == 0 ? cache.partial_path_of(hash_of(age)) : cache.path_of(hash_of(age));
  };
  const auto write = [&](const fs::path& file, int age) {
    write_file_durably(file, weights);
    fs::last_write_time(file, fs::file_time_type::clock::now() - std::chrono::hours(age));
  };
  const auto left_within = [&](std::uintmax_t max_bytes) {
    NetworkCache(scratch.path(), max_bytes).trim({hash_of(8), hash_of(9)});
    std::vector<int> left;
    for (int age = 1; age <= 9; ++age) {
      if (fs::exists(file_of(age))) left.push_back(age);
    }
    return left;
  };
  EXPECT_THAT(left_within(0), ElementsAre());
  for (int age = 1; age <= 9; ++age) write(file_of(age), age);
  const fs::path folder = scratch.path() / "networks";
  const std::vector<fs::path> foreign = {folder / "mine.network", folder / hash_of(0).hex(),
                                         cache.path_of(hash_of(0)) / "inside"};
  for (const fs::path& file : foreign) write(file, 100);
  ASSERT_EQ(fetch({""}), "fetched");

  EXPECT_THAT(left_within(6 * kSize - 1), ElementsAre(1, 2, 7, 8, 9));
  EXPECT_THAT(left_within(3 * kSize), ElementsAre(7, 8, 9));
  EXPECT_THAT(left_within(0), ElementsAre(8, 9));
  for (const fs::path& file : foreign) EXPECT_TRUE(fs::exists(file));
}

}  // namespace
}  // namespace rengo::client
