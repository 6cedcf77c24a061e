#include <gtest/gtest.h>

#include <cmath>

#include "common/gzip.h"
#include "common/ids.h"
#include "common/json.h"
#include "common/random.h"
#include "common/safetensors.h"
#include "tests/support/errors.h"

namespace rengo {
namespace {

std::string noise(std::size_t size) {
  Random random(size);
  std::string bytes;
  while (bytes.size() < size) bytes += static_cast<char>(random.next());
  return bytes;
}

TEST(Bytes, KnownVectors) {
  EXPECT_EQ(sha256("abc").hex(),
            "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
  EXPECT_EQ(checksum("123456789"), 0xcbf43926);
  EXPECT_EQ(to_base64("rengo"), "cmVuZ28=");
}

TEST(Bytes, EncodingsRoundTripAtEveryLength) {
  for (std::size_t size = 0; size < 40; ++size) {
    const std::string bytes = noise(size);
    EXPECT_EQ(from_base64(to_base64(bytes)), bytes);
    EXPECT_EQ(from_hex(upper_case(to_hex(bytes))), bytes);
    EXPECT_EQ(gunzip(gzip(bytes), size), bytes);
  }
  for (const char* text : {"abc", "ab!d", "    ", " abcd"})
    EXPECT_ERROR(from_base64(text), "base64");
  for (const char* text : {"a", "0g", "-1"}) EXPECT_ERROR(from_hex(text), "hexadecimal");
}

TEST(Gzip, RefusesTruncationAndBombs) {
  const std::string packed = gzip(std::string(1000000, 'a'));
  EXPECT_ERROR(gunzip(packed, 999999), "limit");
  EXPECT_ERROR(gunzip(packed.substr(0, packed.size() - 3), 2000000), "truncated");
  EXPECT_EQ(gunzip(gzip("two ") + gzip("members"), 100), "two members");
}

TEST(Half, EveryFiniteValueRoundTripsAndOthersGoToTheNearest) {
  for (std::uint16_t bits = 0; bits < 0x7bff; ++bits) {
    const Half low{bits};
    const Half high{static_cast<std::uint16_t>(bits + 1)};
    const float gap = high.value() - low.value();
    ASSERT_GT(gap, 0);
    ASSERT_EQ(Half::from(low.value() + 0.4F * gap), low);
    ASSERT_EQ(Half::from(low.value() + 0.6F * gap), high);
    ASSERT_EQ(Half::from(-high.value()).value(), -high.value());
  }
  EXPECT_EQ(Half::from(1).bits, 0x3c00);
  EXPECT_EQ(Half::from(1e9).value(), Half::kMax);
}

struct Sample {
  int count = 0;
  std::optional<std::string> note;
  std::vector<JobId> ids;

  void fields(auto&& field) {
    field("count", count);
    field("note", note);
    field("ids", ids);
  }
};

TEST(Json, NamesWhatIsWrong) {
  const auto read = [](const std::string& text) { return json_as<Sample>(parse_json(text)); };
  EXPECT_EQ(read(R"({"count": 3, "ids": [], "newer": "[[[\""})").count, 3);
  EXPECT_ERROR(read(R"({"ids": []})"), "'count' must be a whole number");
  EXPECT_ERROR(read(R"({"count": 3000000000, "ids": []})"), "'count'");
  EXPECT_ERROR(read(R"({"count": 1, "ids": ["ab"]})"), "'ids[]': 'ab' is not 32 hexadecimal");
  EXPECT_ERROR(read("[]"), "must be an object");
  EXPECT_ERROR(read("{\"count\": "), "malformed JSON");
  EXPECT_ERROR(read(std::string(100000, '[')), "nested deeper");
  EXPECT_ERROR(read("[" + join(std::vector<std::string>(kMaxJsonValues, "{}"), ",") + "]"),
               "values");
}

TEST(Json, LongStringsReadAsTheLibraryReadsThem) {
  const std::string filler(2000, 'A');
  for (const std::string tail : {"", R"(\\)", R"(\"[)", R"(\n)", "é", R"(\u00000)"}) {
    const std::string text =
        fmt::format(R"({{"{0}" : ["{0}{1}", "{1}", {{"b": "B{0}"}}], "a": "{0}"}})", filler, tail);
    EXPECT_EQ(parse_json(text), Json::parse(text)) << tail;
  }
  EXPECT_EQ(parse_json('"' + filler + '"'), filler);
  for (const std::string tail : {"", "\n\"]", "\xff\"]", "\" 1]"}) {
    EXPECT_ERROR(parse_json(fmt::format("[\"{}{}", filler, tail)), "column");
  }
}

std::string sample_tensors(int version = 1) {
  TensorFile file("demo", version);
  file.put("a", {3}, std::vector<std::uint8_t>{1, 2, 3});
  file.put("b", {2, 1}, std::vector<float>{0.5, -2});
  file.put("none", {4, 0}, std::vector<float>{});
  return file.serialize();
}

TEST(Safetensors, HasThePublishedLayout) {
  const std::string bytes = sample_tensors();
  ByteReader reader(bytes);
  const Json header = parse_json(reader.take(reader.read<std::uint64_t>()));
  EXPECT_EQ(header["b"],
            parse_json(R"({"dtype": "F32", "shape": [2, 1], "data_offsets": [0, 8]})"));
  EXPECT_EQ(reader.read<float>(), 0.5);

  const TensorFile file = TensorFile::parse(bytes, "demo", 1);
  EXPECT_THAT(file.get<float>("b", {2, 1}), ::testing::ElementsAre(0.5, -2));
  EXPECT_TRUE(file.get<float>("none", {4, 0}).empty());
  EXPECT_ERROR(file.get<float>("b", {2}), "shape [2]");
}

TEST(Safetensors, RefusesDamageAndOtherVersions) {
  const std::string bytes = sample_tensors();
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    EXPECT_THROW(TensorFile::parse(bytes.substr(0, size), "demo", 1), Error) << size;
  }
  EXPECT_ERROR(TensorFile::parse(bytes + "x", "demo", 1), "stray");
  EXPECT_ERROR(TensorFile::parse(bytes, "other", 1), "not a other file");
  EXPECT_ERROR(TensorFile::parse(sample_tensors(2), "demo", 1), "update Rengo");
}

}  // namespace
}  // namespace rengo
