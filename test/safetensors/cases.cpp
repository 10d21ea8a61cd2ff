// The `safetensors` package is the oracle: see files/record.py.
#include <doctest/doctest.h>

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include <samebits/safetensors.hpp>

#include "checkpoint/files.hpp"
#include "safetensors/survive.hpp"
#include "support/scratch.hpp"

namespace safetensors_test {

namespace fs = std::filesystem;
using test::bytes_in;
using test::complaint;
using test::contents_of;

constexpr const char* index_name = "model.safetensors.index.json";

std::string recorded(const std::string& name) {
  return SAMEBITS_SOURCE_DIR "/test/safetensors/files/" + name;
}

std::string file_of(const std::string& header, std::size_t data = 0) {
  const std::uint64_t size = header.size();
  return std::string{reinterpret_cast<const char*>(&size), 8} + header + std::string(data, 'x');
}

std::string refusal_of(const std::string& bytes) {
  return complaint("the input", [&] { return sb::safetensors_reader{bytes_in(bytes)}; });
}

sb::stored_tensor ramp(std::size_t count, float first = 0) {
  std::vector<float> values(count);
  for (float& value : values) value = first++;
  return {values, {count}};
}

TEST_CASE("safetensors reads the package's file, and writes the same bytes") {
  const sb::safetensors_reader file{recorded("kinds.safetensors")};
  CHECK(file.entries().size() == 22);
  CHECK(file.metadata().at("format") == "pt");
  CHECK(file.entries().at("float8_e4m3fn").dtype == "F8_E4M3");
  CHECK(file.entries().at("empty").shape == std::vector<std::size_t>{0, 3});
  CHECK(file.read("scalar") == sb::nn::npy_array{-0.5F});
  CHECK(file.read("int64") == sb::stored_tensor{std::vector<std::int64_t>{1, 2, 4, 8}, {2, 2}});
  CHECK(file.read("bfloat16").values<sb::bfloat16>().at(3).bits() == 0x4100);
  CHECK(file.read("float16").values<sb::half>().at(3).bits() == 0x4800);
  CHECK(file.read("é \"\\/\n\x01😀").array().value<std::int8_t>() == 7);

  const test::scratch_folder folder;
  sb::save_safetensors(folder / "ours", all_of(file), file.metadata());
  CHECK(contents_of(folder / "ours") == contents_of(recorded("kinds.safetensors")));
  CHECK(folder.file_count() == 1);
  CHECK(test::string_of(sb::to_safetensors_bytes({})) == file_of("{}      "));
}

TEST_CASE("safetensors reads into the caller's memory, and converts nothing") {
  const sb::safetensors_reader file{recorded("kinds.safetensors")};
  std::vector<float> out(4);
  file.read("float32", out);
  CHECK(complaint(": array ", [&] { file.read("int32", out); }) ==
        "'int32' is I32 (2, 2), but out has 4 elements of F32");
  CHECK(complaint(": array ", [&] { file.read("scalar", out); }) ==
        "'scalar' is F32 (), but out has 4 elements of F32");
  CHECK(complaint(": ", [&] { file.read("w", out); }) == "there is no tensor 'w'");
  CHECK(out == std::vector<float>{1, 2, 4, 8});
  CHECK(complaint(": ", [&] { return file.read("uint16").values<sb::bfloat16>(); }) ==
        "the tensor is U16, not BF16");
}

TEST_CASE("safetensors names what is wrong with a file") {
  const auto one = [](const std::string& shape, const std::string& offsets, std::size_t data = 4) {
    return file_of(
        R"({"w":{"dtype":"F32","shape":)" + shape + R"(,"data_offsets":)" + offsets + "}}", data);
  };
  const std::string tensor = R"({"dtype":"U8","shape":[2],"data_offsets":[0,2]})";
  std::string ones = "[1";
  for (int i = 0; i < 64; ++i) ones += ",1";
  const std::pair<std::string, const char*> faults[] = {
      {"", " is cut short: it has 0 bytes; download or copy it again"},
      {file_of("{}").substr(0, 9), " is cut short: its header takes 2 bytes, and there are 1;"},
      {one("[1]", "[0,4]", 3), " is cut short: its tensors take 4 bytes, and there are 3;"},
      {one("[1]", "[0,4]", 5), " has bytes left over"},
      {"version https://git-lfs.github.com/spec/v1\noid", " is a Git LFS pointer"},
      {"<!DOCTYPE html>", " is a web page"},
      {std::string(9, '\xff'),
       " is not a safetensors file: its header would have 18446744073709551615"},
      {file_of(""), ": the header is not valid JSON"},
      {file_of("{} x"), ": the header is not valid JSON at byte 4"},
      {file_of({"{}\0x", 4}), ": the header is not valid JSON at byte 3"},
      {file_of("{\"\xff\":1}"), ": the header is not valid JSON"},
      {file_of("[]"), ": the header is no JSON object"},
      {file_of(R"({"w":{"x":)" + std::string(100'000, '[')), ": the header is nested deeper"},
      {file_of(R"({"__metadata__":{"a":1}})"), ": the header has '1' in its __metadata__"},
      {file_of(R"({"__metadata__":["a"]})"), ": the header has '[' in its __metadata__"},
      {file_of(R"({"w":)" + tensor + R"(,"\u0077":)" + tensor + "}", 2),
       ": the header has 'w' twice"},
      {file_of(R"({"w":{"shape":[],"shape":[]}})"), ": the header has 'shape' twice"},
      {file_of(R"({"a":)" + tensor + R"(,"b":)" + tensor + "}", 2), " has tensors that overlap"},
      {one("[1]", "[4,8]", 8), " has tensors that overlap or leave a hole, at offset 4"},
      {file_of(R"({"w":3})"), ": array 'w' is described by no JSON object"},
      {file_of(R"({"w":{}})"), ": array 'w' lacks its dtype"},
      {file_of(R"({"w":{"dtype":"F4"}})"), ": array 'w' has the type 'F4', which is not read"},
      {one("[1]", "[0,4,4]"), ": array 'w' lacks its dtype, its shape or its two data_offsets"},
      {one("1", "[0,4]"), ": array 'w' has '1' as its shape"},
      {one("[[1]]", "[0,4]"), ": array 'w' has '[' in its shape"},
      {one("[-1]", "[0,4]"), ": array 'w' has '-1' in its shape"},
      {one("[1.0]", "[0,4]"), ": array 'w' has '1.0' in its shape"},
      {one(R"(["1"])", "[0,4]"), ": array 'w' has '1' in its shape"},
      {one(ones + "]", "[0,4]"), ": array 'w' has more than 64 numbers in its shape"},
      {one("[2]", "[0,4]"), ": array 'w' has the offsets 0 and 4, which do not fit F32 (2,)"},
      {one("[4611686018427387905]", "[0,4]"), ": array 'w' has the offsets 0 and 4, which do not"},
      {one("[1]", "[18446744073709551612,0]"), ": array 'w' has the offsets"},
  };
  for (const auto& [bytes, start] : faults) {
    const std::string refusal = refusal_of(bytes);
    CHECK_MESSAGE(refusal.starts_with(start), refusal);
  }
  CHECK(refusal_of(one("[]", R"([0,4],"note":{"shape":[[]]})")) == "nothing was thrown");
  CHECK(refusal_of(file_of(R"({"__metadata__":null})")) == "nothing was thrown");
}

TEST_CASE("safetensors takes a long name with many values in its stride") {
  const std::string name(500'000, 'w');
  std::string header = "{\"" + name + R"(":{"dtype":"U8","note":[0)";
  for (int i = 0; i < 100'000; ++i) header += ",0";
  const std::string bytes = file_of(header + R"(],"shape":[1],"data_offsets":[0,1]}})", 1);
  CHECK(sb::safetensors_reader{bytes_in(bytes)}.read(name).values<std::uint8_t>().at(0) == 'x');
}

TEST_CASE("safetensors survives a change to any byte of a header") {
  const std::string whole = test::string_of(
      sb::to_safetensors_bytes({{"a", ramp(2)}, {"b", ramp(0)}, {"c", ramp(1)}}, {{"k", "v"}}));
  for (std::size_t i = 0; i < whole.size(); ++i) {
    std::string changed = whole;
    changed[i] = "0189a\"[],\0"[i % 10];
    CHECK(survives(bytes_in(changed)));
    CHECK(refusal_of(whole.substr(0, i)).starts_with(" is cut short"));
  }
}

TEST_CASE("safetensors refuses to write what it could not read, and keeps the old file") {
  const test::scratch_folder folder;
  const std::string path = folder.with("w", "old");
  const auto refusal = [](const auto& call) { return complaint<sb::argument_error>(": ", call); };
  CHECK(refusal([&] { sb::save_safetensors(path, {{"\xff", ramp(1)}}); }) == "'?' is not UTF-8");
  CHECK(refusal([&] { sb::save_safetensors(path, {{"__metadata__", ramp(1)}}); }) ==
        "no tensor may be named __metadata__");
  CHECK(refusal([] { return sb::stored_tensor{sb::nn::npy_array{"text"}}; }) ==
        "safetensors has no type for U4");
  CHECK(refusal([] { return sb::stored_tensor{"f32", {0}, {}}; }) == "there is no dtype 'f32'");
  CHECK(contents_of(path) == "old");
  CHECK(folder.file_count() == 1);
}

TEST_CASE("safetensors reads shards, also through the links of Hugging Face's cache") {
  const sb::stored_tensors tensors = all_of(sb::safetensors_reader{recorded("sharded")});
  CHECK(tensors.size() == 3);
  const sb::safetensors_reader whole{recorded("kinds.safetensors")};
  for (const auto& [name, tensor] : tensors) CHECK(tensor == whole.read(name));

  const test::scratch_folder cache;
  fs::create_directory(cache / "snapshot");
  int blobs = 0;
  for (const fs::directory_entry& file : fs::directory_iterator{recorded("sharded")}) {
    const std::string blob = std::to_string(++blobs);
    fs::copy_file(file, cache / blob);
    fs::create_symlink("../" + blob, cache / "snapshot" / file.path().filename());
  }
  CHECK(all_of(sb::safetensors_reader{cache / "snapshot/"}) == tensors);
  CHECK(all_of(sb::safetensors_reader{cache / "snapshot/" + index_name}) == tensors);
}

TEST_CASE("safetensors holds an index to its folder and to its shards") {
  const test::scratch_folder folder;
  const auto open = [&] { return sb::safetensors_reader{folder / ""}; };
  CHECK(complaint<sb::file_error>("it has ", open).starts_with("neither model.safetensors nor"));
  sb::save_safetensors(folder / "a.safetensors", {{"v", ramp(1)}, {"w", ramp(1)}});
  sb::save_safetensors(folder / "b.safetensors", {{"w", ramp(2)}});
  const auto use = [&](const std::string& map) {
    static_cast<void>(folder.with(index_name, R"({"weight_map":)" + map + "}"));
  };
  for (const std::string& name : {folder / "b.safetensors", std::string{"../b.safetensors"},
                                  std::string{R"(b\u0000.safetensors)"}, std::string{".."}}) {
    use(R"({"w":")" + name + "\"}");
    CHECK(complaint("', ", open) == "which names no .safetensors file in the same folder");
  }
  use(R"({"v":"a.safetensors","w":"b.safetensors"})");
  CHECK(complaint("/a.safetensors: ", open) ==
        "array 'w' is here, though the index does not put it here");
  use(R"({"v":"b.safetensors","w":"b.safetensors"})");
  CHECK(complaint("/b.safetensors: ", open) ==
        "array 'v' is missing, though the index puts it here");
  use(R"({"w":"c.safetensors"})");
  CHECK(complaint<sb::file_error>("/c.safetensors: ", open) == "No such file or directory");
  use(R"(["b.safetensors"])");
  CHECK(complaint(".json ", open) == "has no weight_map");
}

TEST_CASE("safetensors replaces a folder's weights in one step") {
  const test::scratch_folder folder;
  const test::scratch_folder other;
  const auto read = [&] { return all_of(sb::safetensors_reader{folder / ""}); };
  const sb::stored_tensors old{{"a", ramp(9)}, {"b", ramp(2)}, {"c", ramp(2)}, {"d", ramp(1)}};
  sb::stored_tensors next = old;
  next["a"] = ramp(9, 1);
  next["d"] = ramp(1, 1);

  static_cast<void>(folder.with("config.json", "{}"));
  sb::save_safetensors(folder / "model.safetensors", next);
  sb::save_safetensors_shards(folder / "", old, 16, {{"format", "pt"}});
  CHECK(read() == old);
  CHECK(sb::safetensors_reader{folder / ""}.metadata().at("format") == "pt");
  CHECK(folder.file_count() == 5);  // a; b and c; d

  // A folder in the place of the last shard makes the save fail after the others.
  sb::save_safetensors_shards(other / "new", next, 16, {{"format", "pt"}});
  const std::string index = contents_of(other / "new/" + index_name);
  const std::size_t last = index.rfind("model-00003-of-00003-");
  const std::string obstacle = folder / index.substr(last, index.find('"', last) - last);
  fs::create_directory(obstacle);
  const auto save = [&] { sb::save_safetensors_shards(folder / "", next, 16, {{"format", "pt"}}); };
  CHECK_THROWS_AS(save(), sb::file_error);
  CHECK(read() == old);

  fs::remove(obstacle);
  save();
  CHECK(read() == next);
  CHECK(contents_of(folder / index_name) == index);
  CHECK(folder.file_count() == 5);
}

TEST_CASE("safetensors saves shards over links, and leaves the model that they lead to") {
  const test::scratch_folder base;
  const test::scratch_folder tuned;
  const sb::stored_tensors old{{"a", ramp(2)}, {"b", ramp(2)}};
  const sb::stored_tensors next{{"a", ramp(2)}, {"b", ramp(2, 1)}};
  sb::save_safetensors_shards(base / "", old, 8);
  for (const fs::directory_entry& file : fs::directory_iterator{base / ""}) {
    fs::create_symlink(file, tuned / file.path().filename());
  }
  sb::save_safetensors_shards(tuned / "", next, 8);
  CHECK(all_of(sb::safetensors_reader{base / ""}) == old);
  CHECK(all_of(sb::safetensors_reader{tuned / ""}) == next);
  for (const fs::directory_entry& file : fs::directory_iterator{tuned / ""}) {
    CHECK(!file.is_symlink());
  }
}

}  // namespace safetensors_test
