#include <gtest/gtest.h>

#include <csignal>

#include "common/backoff.h"
#include "common/files.h"
#include "common/process.h"
#include "tests/support/errors.h"
#include "tests/support/scratch.h"

namespace rengo {
namespace {

using namespace std::chrono_literals;

TEST(Files, DurableWriteReplacesWholeAndLeavesNothingElse) {
  const testing::ScratchFolder folder;
  const auto path = folder.path() / "new" / "file";
  write_file_durably(path, "a longer first version");
  write_file_durably(path, "second");
  EXPECT_EQ(read_file(path, 6), "second");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(path.parent_path()), {}), 1);
  EXPECT_ERROR(read_file(path, 5), "limit of 5 bytes");
  EXPECT_ERROR(read_file(folder.path() / "missing", 5), "No such file");
  EXPECT_ERROR(write_file_durably(path.parent_path(), "x"), "not a regular file");
}

TEST(Files, ALinkIsWrittenThroughAndATildeIsHome) {
  const testing::ScratchFolder folder;
  write_file_durably(folder.path() / "file", "old");
  std::filesystem::create_symlink("file", folder.path() / "link");
  setenv("HOME", folder.path().c_str(), 1);
  write_file_durably(expand_home("~/link"), "new");
  EXPECT_EQ(read_file(folder.path() / "file", 3), "new");
  EXPECT_EQ(expand_home("~other"), "~other");
}

TEST(Files, ALockHasOneHolder) {
  const testing::ScratchFolder folder;
  Descriptor first = try_lock_file(folder.path() / "lock");
  EXPECT_TRUE(first);
  EXPECT_FALSE(try_lock_file(folder.path() / "lock"));
  first = Descriptor();
  EXPECT_TRUE(try_lock_file(folder.path() / "lock"));
}

TEST(Process, TalksOverPipesAndReportsItsEnd) {
  Process cat({"cat"}, Process::Streams::piped);
  cat.write("one\r\ntwo\n");
  EXPECT_EQ(cat.read_line(60s), "one");
  EXPECT_EQ(cat.read_line(60s), "two");
  EXPECT_ERROR(cat.read_line(10ms), "did not answer");
  EXPECT_FALSE(cat.wait());
  cat.signal(SIGTERM);
  EXPECT_EQ(cat.wait(60s), 128 + SIGTERM);
  EXPECT_ERROR(cat.read_line(60s), "exited");
  EXPECT_ERROR(Process({"rengo-no-such-program"}), "No such file");
}

TEST(Backoff, GrowsToItsCapAndHonoursRetryAfter) {
  Backoff backoff(1s, 8s, 1);
  for (const Duration ceiling : {1s, 2s, 4s, 8s, 8s}) {
    const Duration wait = backoff.next();
    EXPECT_TRUE(wait >= ceiling / 2 && wait <= ceiling) << wait.count();
  }
  EXPECT_EQ(backoff.next(60s), 60s);
  EXPECT_EQ(backoff.next(24h), Backoff::kMaxRetryAfter);
  backoff.reset();
  EXPECT_LE(backoff.next(), 1s);
  EXPECT_NE(Backoff(1h, 1h, 1).next(), Backoff(1h, 1h, 2).next());
}

}  // namespace
}  // namespace rengo
