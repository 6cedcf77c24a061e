#include "common/settings.h"

#include <gtest/gtest.h>

#include <cstdlib>

#include "common/command.h"
#include "common/files.h"
#include "tests/support/errors.h"
#include "tests/support/scratch.h"

namespace rengo {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

struct SettingsTest : ::testing::Test {
  SettingsTest() {
    settings.add("demo.batch_size", batch, 1, 4096, "Rows a step").with_flag("-b,--batch");
    settings.add("demo.rate", rate, 0.0, 1.0, "Step size");
    settings.add("demo.seed", seed, 0, INT64_MAX, "Seed");
    settings.add("gate.enabled", enabled, "Whether to gate").with_flag("--gate");
    settings.add("demo.name", name, "A name");
    settings.add_choice("demo.backend", backend, {"auto", "cpu"}, "Device");
  }

  std::string refusal(const std::string& overrides) {
    return testing::error_of<UsageError>([&] { settings.load_overrides(overrides, "--set"); });
  }

  int run(std::vector<const char*> arguments) {
    arguments.insert(arguments.begin(), "demo");
    Command command("demo", "A test");
    command.settings(settings).action([] { return kExitDone; });
    return command.run(static_cast<int>(arguments.size()), arguments.data());
  }

  int batch = 256;
  double rate = 0.5;
  std::int64_t seed = 0;
  bool enabled = false;
  std::string name = "run";
  std::string backend = "auto";
  Settings settings;
};

TEST_F(SettingsTest, AListComesFromRepeatedFlagsTextOrAnArray) {
  std::string list;
  settings.add("demo.list", list, "Numbers").with_flag("-u").as_list();
  EXPECT_EQ(run({"-u", "0", "-b", "3", "-u", "1, 2"}), kExitDone);
  EXPECT_EQ(list, "0,1,2");
  settings.load_toml("demo.list = [3, '4']", "a file");
  EXPECT_EQ(list, "3,4");
  settings.load_overrides("demo.list=5,6, demo.rate=1", "--set");
  EXPECT_EQ(list, "5,6");
}

TEST_F(SettingsTest, ASecretIsNeverShown) {
  std::string token;
  settings.add("demo.token", token, "A token").as_secret();
  std::string url;
  settings.add("demo.url", url, "An address").as_url();
  settings.set("demo.url", "http://ann:sesame@localhost", "a test");
  EXPECT_THAT(settings.to_toml(), HasSubstr("http://(hidden)@localhost"));
  const std::string error =
      refusal(R"({"demo.token": ["sesame"]})") + refusal("demo.token='sesame");
  settings.set("demo.token", "sesame", "a test");
  EXPECT_EQ(token, "sesame");
  EXPECT_THAT(error + settings.to_toml() + settings.to_json(), ::testing::Not(HasSubstr("sesame")));
}

TEST_F(SettingsTest, TheEnvironmentCanNameTheFile) {
  const testing::ScratchFolder folder;
  write_file_durably(folder.path() / "demo.toml", "demo.batch_size = 7");
  setenv("RENGO_DEMO_CONFIG", (folder.path() / "demo.toml").c_str(), 1);
  EXPECT_EQ(run({}), kExitDone);
  unsetenv("RENGO_DEMO_CONFIG");
  EXPECT_EQ(batch, 7);
}

TEST_F(SettingsTest, EverySpellingOfOverridesMeansTheSame) {
  for (const char* text :
       {"demo.batch_size=64,demo.name=my run,gate.enabled=true",
        "demo.batch_size = 64 demo.name = my run gate.enabled = on",
        " DEMO.Batch-Size =64; demo.name='my run' ;gate.enabled= YES, ",
        R"({"demo.batch_size": 64, "demo": {"name": "my run"}, "gate": {"enabled": true}})"}) {
    batch = 1, name = "", enabled = false;
    settings.load_overrides(text, "--set");
    EXPECT_EQ(batch, 64) << text;
    EXPECT_EQ(name, "my run") << text;
    EXPECT_TRUE(enabled) << text;
  }
}

TEST_F(SettingsTest, ValuesKeepTheirText) {
  settings.load_overrides(R"(demo.name="a=1, b=2" demo.seed=9007199254740993)", "--set");
  EXPECT_EQ(name, "a=1, b=2");
  EXPECT_EQ(seed, 9007199254740993);
  settings.load_overrides("demo.name=a.b=c", "--set");
  EXPECT_EQ(name, "a.b=c");
  settings.load_overrides("demo.name= demo.batch_size=1e3", "--set");
  EXPECT_EQ(name, "");
  EXPECT_EQ(batch, 1000);
}

TEST_F(SettingsTest, UnknownKeyNamesTheNearest) {
  EXPECT_THAT(refusal("demo.bacth_size=1"), HasSubstr("did you mean 'demo.batch_size'"));
  EXPECT_THAT(refusal("enabled=1"), HasSubstr("did you mean 'gate.enabled'"));
}

TEST_F(SettingsTest, BadValueNamesKeyValueAndWhatIsAllowed) {
  EXPECT_THAT(refusal("demo.batch_size=0"), AllOf(HasSubstr("demo.batch_size"), HasSubstr("'0'"),
                                                  HasSubstr("whole number from 1 to 4096")));
  EXPECT_THAT(refusal("demo.batch_size=2.5"), HasSubstr("whole number"));
  EXPECT_THAT(refusal("demo.seed=9223372036854775808"), HasSubstr("whole number"));
  EXPECT_THAT(refusal("demo.rate=nan"), HasSubstr("a number from 0 to 1"));
  EXPECT_THAT(refusal("gate.enabled=maybe"), HasSubstr("true or false"));
  EXPECT_THAT(refusal("demo.backend=tpu"), HasSubstr("one of auto, cpu"));
  EXPECT_THAT(refusal(R"({"demo.name": [1]})"), HasSubstr("must be text"));
  EXPECT_THAT(refusal(R"({"demo.name": )"), HasSubstr("malformed JSON"));
  EXPECT_THAT(refusal("demo.rate"), HasSubstr("KEY=VALUE"));
  EXPECT_EQ(batch, 256);
}

TEST_F(SettingsTest, FilesAsEditorsSaveThem) {
  for (const char* text : {"[demo]\nbatch_size = 8\nbackend = \"cpu\"",
                           "\xEF\xBB\xBF\r\n[Demo]\r\n\r\nBatch_Size=8 # x\r\nbackend='CPU'\r\n",
                           "demo.batch_size = 8\rdemo.backend = \"cpu\"\r"}) {
    batch = 1, backend = "auto";
    settings.load_toml(text, "file");
    EXPECT_EQ(batch, 8);
    EXPECT_EQ(backend, "cpu");
  }
  EXPECT_ERROR(settings.load_toml("\n\ndemo.backend = cpu", "a.toml"), "a.toml line 3");
  EXPECT_ERROR(settings.load_toml("demo.name = [1, 2]", "a.toml"), "must be text");
  EXPECT_ERROR(settings.load_toml(std::string(5000, 'a') + "=1", "a.toml"), "limit");
}

TEST_F(SettingsTest, PrintedSettingsReadBack) {
  settings.load_overrides(R"({"demo.name": "a \"b\"\n\\ # é", "demo.rate": 0.002})", "--set");
  const std::string text = settings.to_toml();
  name = "", rate = 0;
  settings.load_toml(text, "file");
  EXPECT_EQ(name, "a \"b\"\n\\ # é");
  EXPECT_EQ(rate, 0.002);
}

TEST_F(SettingsTest, FileThenEnvironmentThenSetThenFlags) {
  const testing::ScratchFolder folder;
  const std::string file = folder.path() / "a.toml";
  write_file_durably(file, "[demo]\nbatch_size=1\nrate=0.1\nseed=1\nname='file'");
  for (const char* key : {"RENGO_DEMO_BATCH_SIZE", "RENGO_DEMO_RATE", "RENGO_DEMO_SEED"}) {
    setenv(key, "1", 1);
  }
  const int status = run({"-b", "4", "--gate", "--set", "demo.batch_size=3", "--set", "demo.seed=3",
                          "--config", file.c_str()});
  for (const Setting& setting : settings.all()) unsetenv(setting.environment_name().c_str());
  ASSERT_EQ(status, kExitDone);
  EXPECT_EQ(std::tie(name, rate, seed, batch, enabled), std::tuple("file", 1.0, 3, 4, true));
  EXPECT_EQ(settings.find("demo.name").origin, file);
  EXPECT_EQ(settings.find("demo.rate").origin, "$RENGO_DEMO_RATE");
  EXPECT_EQ(settings.find("demo.seed").origin, "--set");
  EXPECT_EQ(settings.find("demo.batch_size").origin, "--batch");
  EXPECT_EQ(settings.find("demo.backend").origin, "default");
}

TEST_F(SettingsTest, AFlagBeforeItsSubcommandIsNotIgnored) {
  Command command("demo", "A test");
  command.settings(settings).subcommand("bench", "").settings(settings).action([] { return 0; });
  command.subcommand("other", "").action([] { return 0; });
  std::array arguments{"demo", "--batch", "4", "bench"};
  EXPECT_EQ(command.run(arguments.size(), arguments.data()), kExitDone);
  EXPECT_EQ(batch, 4);
  arguments[3] = "other";
  EXPECT_EQ(command.run(arguments.size(), arguments.data()), kExitUsage);
}

TEST_F(SettingsTest, WrongUsageIsStatusTwo) {
  EXPECT_EQ(run({"--bacth", "4"}), kExitUsage);
  EXPECT_EQ(run({"--batch", "0"}), kExitUsage);
  EXPECT_EQ(run({"--batch"}), kExitUsage);
  EXPECT_EQ(run({"stray"}), kExitUsage);
  EXPECT_EQ(run({"--config", "/no/such/file.toml"}), kExitUsage);
}

}  // namespace
}  // namespace rengo
