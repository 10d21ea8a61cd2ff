#include <doctest/doctest.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <cstdint>
#include <cstring>
#include <string>
#include <utility>
#include <vector>

#include <samebits/nn/npz.hpp>

#include "checkpoint/files.hpp"
#include "checkpoint/survive.hpp"
#include "support/bits.hpp"
#include "support/data.hpp"
#include "support/errors.hpp"
#include "support/scratch.hpp"

namespace checkpoint_npz_test {
namespace {

namespace sb = samebits;
namespace nn = samebits::nn;
using test::bytes_in;
using test::complaint;
using test::contents_of;
using test::fixture;
using test::string_of;

template <class T>
nn::npy_array ramp(int first = -5) {
  std::vector<T> values;
  for (int i = 0; i < 24; ++i)
    values.push_back(static_cast<T>(first + i));  // NOLINT(*-inefficient-*)
  return {values, {2, 3, 4}};
}

/// What files/record.py saves.
nn::npz_arrays every_kind() {
  std::vector<bool> thirds(24);
  for (std::size_t i = 0; i < thirds.size(); i += 3) thirds[i] = true;
  const auto as = [](nn::npy_type type, std::vector<std::size_t> shape, const nn::npy_array& from) {
    return nn::npy_array{type, std::move(shape), {from.bytes().begin(), from.bytes().end()}};
  };
  nn::npz_arrays all;
  all["int8"] = ramp<std::int8_t>();
  all["int16"] = all["fortran"] = ramp<std::int16_t>();
  all["int32"] = ramp<std::int32_t>();
  all["int64"] = ramp<std::int64_t>();
  all["uint8"] = ramp<std::uint8_t>();
  all["uint16"] = ramp<std::uint16_t>();
  all["uint32"] = ramp<std::uint32_t>();
  all["uint64"] = ramp<std::uint64_t>();
  all["float16"] = ramp<sb::half>();
  all["float32"] = ramp<float>();
  all["float64"] = all["big_endian"] = ramp<double>();
  all["bool"] = {thirds, {2, 3, 4}};
  all["complex64"] = as({'c', 8}, {2}, std::vector<float>{1, 2, 3, 4});
  all["scalar"] = 1.5F;
  all["empty"] = {std::vector<float>{}, {3, 0, 2}};
  all["odd_floats"] = as({'f', 4}, {3}, std::vector<std::uint32_t>{0x7fa00001, 0x80000000, 1});
  all["bytes"] = as({'S', 5}, {}, std::vector<std::uint8_t>{'a', 'b', 'c', 0, 0});
  all["gewicht/é\t重😀"] = as({'U', 16}, {}, std::vector<std::uint32_t>{0xe9, 0x91cd, 0x1f600, 0});
  return all;
}

std::string npy_file(const std::string& header, const std::string& data = "") {
  return std::string{"\x93NUMPY\1\0", 8} + static_cast<char>(header.size()) +
         static_cast<char>(header.size() >> 8) + header + data;
}

std::string npy_complaint(const std::string& file) {
  return complaint("the input ", [&] { return nn::from_npy_bytes(bytes_in(file)); });
}

std::string npz_complaint(const std::string& file, nn::npz_limits limits = {}) {
  return complaint("the input", [&] { return nn::from_npz_bytes(bytes_in(file), limits); });
}

TEST_CASE("every kind of array that NumPy saved has its values") {
  CHECK(nn::load_npz(fixture("numpy_plain.npz")) == every_kind());
  CHECK(nn::load_npz(fixture("numpy_compressed.npz")) == every_kind());
  CHECK(nn::load_npz(fixture("numpy_piped.npz")) == nn::npz_arrays{{"arr_0", ramp<int>()}});
  CHECK(nn::load_npz(fixture("numpy_nothing.npz")).empty());
  for (const std::string version : {"1", "2", "3"}) {
    CHECK(nn::load_npy(fixture("numpy_version" + version + ".npy")) == ramp<float>());
  }
}

TEST_CASE("stored blocks, long codes and far repeats expand") {
  std::vector<std::uint8_t> skewed(30000);
  std::uint64_t state = 1;
  for (std::size_t i = 0; i < 15000; ++i) {
    state = state * 6364136223846793005 + 1442695040888963407;
    skewed[i] = skewed[i + 15000] = static_cast<std::uint8_t>(7 * (32 - __builtin_clzll(state)));
  }
  CHECK(nn::load_npz(fixture("numpy_blocks.npz")) ==
        nn::npz_arrays{{"skewed", skewed}, {"stored", ramp<std::int64_t>(0)}});
}

TEST_CASE("the bytes that are written never change") {
  // numpy_opens.py checks that NumPy finds the right values in this file.
  CHECK((string_of(nn::to_npz_bytes(every_kind())) == contents_of(fixture("samebits_kinds.npz"))));
  CHECK(string_of(nn::to_npz_bytes({})) == contents_of(fixture("numpy_nothing.npz")));
  CHECK(string_of(nn::to_npy_bytes(ramp<float>())) == contents_of(fixture("numpy_version1.npy")));
}

TEST_CASE("an array gives its elements in their own type only") {
  const nn::npz_arrays all = every_kind();
  CHECK(all.at("int16").values<std::int16_t>()[23] == 18);
  CHECK(all.at("bool").values<bool>()[21]);
  CHECK(all.at("scalar").value<float>() == 1.5F);
  CHECK(all.at("bytes").text() == "abc");
  CHECK(all.at("gewicht/é\t重😀").text() == "é重😀");
  CHECK(nn::npy_array{"é重😀"}.description() == "U3 ()");
  CHECK(nn::npy_array{""}.text().empty());
  CHECK(complaint(": the ", [&] { return all.at("int16").values<float>(); }) ==
        "array is int16 (2, 3, 4), not float32");
  CHECK(complaint(": the ", [&] { return all.at("empty").value<float>(); }) ==
        "array is float32 (3, 0, 2), not one float32");
  CHECK(test::message_of([] { return nn::npy_array{std::vector<float>(5), {2, 3}}; }) ==
        "samebits::nn::npy_array: 5 elements (20 bytes) do not make float32 (2, 3)");
  for (const char* const text : {"\xff", "\xc3", "\xc0\x80", "\xed\xa0\x80"}) {
    CHECK(test::message_of([&] { return nn::npy_array{text}; }).ends_with("?' is not UTF-8"));
    CHECK(test::message_of([&] { return nn::to_npz_bytes({{text, 1}}); }).ends_with("a zero"));
  }
}

TEST_CASE("a header is read as Python would read it") {
  const std::string file =
      npy_file("{\"shape\":(1L,2L),\n'fortran_order' : True,'descr':'=u1'}", std::string{"\1\2"});
  CHECK(nn::from_npy_bytes(bytes_in(file)) ==
        nn::npy_array{std::vector<std::uint8_t>{1, 2}, {1, 2}});
}

TEST_CASE("an array that cannot be read is refused with the cause") {
  const auto shaped = [](const std::string& shape, const std::string& data) {
    return npy_file("{'descr':'<i2','fortran_order':False,'shape':" + shape + "}", data);
  };
  std::string ones = "(";
  for (int i = 0; i < 65; ++i) ones += "1,";
  const std::pair<std::string, std::string> cases[] = {
      {"", "is empty"},
      {"1,2,3\n", "is not in .npy format"},
      {contents_of(fixture("numpy_plain.npz")), "is a zip archive"},
      {"\x93NUM", "is cut short in its header"},
      {shaped("()", "").substr(0, 30), "is cut short in its header"},
      {shaped("()", "ab").replace(6, 1, "\4"), "has .npy version 4.0"},
      {shaped("(2,)", "abc"), "is cut short: int16 (2,) takes 4 bytes, and there are 3"},
      {shaped("()", "abc"), "has bytes left over: int16 () takes 2 bytes, and there are 3"},
      {shaped("(1000000000000,)", ""), "is cut short: int16 (1000000000000,) takes"},
      {shaped("(4294967296,4294967296)", ""), "claims to be int16 (4294967296, 4294967296)"},
      {shaped("(18446744073709551617,)", "ab"), "has a damaged header: expected a size"},
      {shaped("(-1,)", ""), "has a damaged header: expected a size at '-1,)}'"},
      {shaped(ones + ")", "ab"), "has more than 64 dimensions"},
      {shaped("(),'shape':()", "ab"),
       "has a damaged header: the key 'shape' is unknown or repeated"},
      {npy_file("{'shape':()}"), "has a damaged header: it lacks"},
      {npy_file("{'descr':'<f16'}"), "has the type '<f16'; only"},
      {contents_of(fixture("numpy_dates.npy")), "has the type '<M8[s]'; only"},
      {contents_of(fixture("numpy_structured.npy")), "has a structured type"},
  };
  for (const auto& [file, cause] : cases)
    CHECK(npy_complaint(file).substr(0, cause.size()) == cause);
}

TEST_CASE("an archive that cannot be read is refused with the cause") {
  const std::string good = string_of(nn::to_npz_bytes({{"a", 1}, {"b", 2}}));
  const auto changed = [&](std::size_t at, const char* to) {
    return std::string{good}.replace(at, 1, to);
  };
  const std::size_t entry = good.find("PK\1\2");
  std::string twice = changed(good.find("b.npy"), "a");
  twice[twice.find("b.npy")] = 'a';
  const std::pair<std::string, std::string> cases[] = {
      {"", " is empty"},
      {"1,2,3\n", " is not an .npz archive"},
      {contents_of(fixture("numpy_version1.npy")), " is one .npy array"},
      {contents_of(fixture("numpy_objects.npz")),
       ": array 'settings' holds pickled Python objects"},
      {good.substr(0, 300),
       " is cut short or damaged: its 300 bytes do not end with a zip directory"},
      {changed(entry - 1, "x"), ": array 'b' is damaged: its checksum is wrong"},
      {changed(entry + 8, "\1"), ": array 'a' is encrypted"},
      {changed(entry + 10, "\14"), ": array 'a' has compression method 12"},
      {changed(entry + 46, "c"),
       ": array 'c' is damaged: the zip directory and the member disagree"},
      {changed(entry + 58, "\1").replace(entry + 10, 1, "\10"),
       ": array 'a' is damaged: 132 stored bytes cannot give 16777348"},
      {changed(entry + 64, "\1"), " is damaged: its members are larger than itself"},
      {twice, ": array 'a' is there twice"},
  };
  for (const auto& [file, cause] : cases)
    CHECK(npz_complaint(file).substr(0, cause.size()) == cause);
}

TEST_CASE("the limits hold for the file, for what it expands to and for the count") {
  const std::string file = contents_of(fixture("numpy_blocks.npz"));
  constexpr std::uint64_t expanded = 128 + 30000 + 128 + 24 * 8;
  CHECK(nn::from_npz_bytes(bytes_in(file), {.max_bytes = expanded, .max_arrays = 2}).size() == 2);
  CHECK(npz_complaint(file, {.max_bytes = expanded - 1}) ==
        " is too large: with the 320 bytes of 'stored.npy', it expands past the limit of 30447 "
        "(npz_limits::max_bytes)");
  CHECK(npz_complaint(file, {.max_arrays = 1}) ==
        " is too large: it has 2 arrays, and the limit is 1 (npz_limits::max_arrays)");

  const test::scratch_folder folder;
  const std::string sparse = folder.with("sparse", "PK");
  REQUIRE(::truncate(sparse.c_str(), (off_t{4} << 30) + 1) == 0);
  const std::string cause =
      " is too large: it has 4294967297 bytes, and the limit is 4294967296 (npz_limits::max_bytes)";
  const nn::npz_limits limits{.max_bytes = std::uint64_t{4} << 30};
  CHECK(complaint(sparse, [&] { return nn::load_npz(sparse, limits); }) == cause);
  CHECK(complaint(sparse, [&] { return nn::load_npy(sparse, limits); }) == cause);
  // By default, only what it holds speaks against it.
  CHECK(complaint(sparse, [&] { return nn::load_npz(sparse); }).starts_with(" is cut short"));
  CHECK(complaint(sparse, [&] { return nn::load_npy(sparse); }).starts_with(" is a zip archive"));
}

TEST_CASE("by default, the arrays may be 4 GiB larger than their file") {
  std::string file = string_of(nn::to_npz_bytes({{"a", 1}}));
  const auto claiming = [&](std::uint64_t size) {
    std::memcpy(&file[file.find("PK\1\2") + 55], &size, sizeof size);
    return npz_complaint(file);
  };
  const std::uint64_t most = file.size() + (std::uint64_t{4} << 30);
  CHECK(claiming(most).starts_with(": array 'a' is damaged: 132 stored bytes cannot give"));
  CHECK(claiming(most + 1).starts_with(" is too large: with the "));
}

TEST_CASE("more arrays than a plain zip directory counts are read back") {
  nn::npz_arrays many;
  for (int i = 0; i < 65537; ++i) many[std::to_string(i)] = i;
  CHECK((nn::from_npz_bytes(nn::to_npz_bytes(many)) == many));
}

TEST_CASE("no cut is accepted, and no flipped bit changes what is read") {
  const nn::npz_arrays ours{{"a", 1}, {"b", 2.0}};
  for (const std::string& good :
       {string_of(nn::to_npz_bytes(ours)), contents_of(fixture("numpy_piped.npz"))}) {
    const nn::npz_arrays expected = nn::from_npz_bytes(bytes_in(good));
    for (std::size_t at = 0; at < good.size(); ++at) {
      CAPTURE(at);
      CHECK(npz_complaint(good.substr(0, at)).starts_with(" is "));
      for (int bit = 0; bit < 8; bit += test::thrift == 1 ? 1 : 7) {
        std::string flipped = good;
        flipped[at] = static_cast<char>(flipped[at] ^ 1 << bit);
        static_cast<void>(test::message_of<sb::format_error>(
            [&] { CHECK(nn::from_npz_bytes(bytes_in(flipped)) == expected); }));
      }
    }
  }
}

TEST_CASE("mutated files are read or refused") {
  const std::string blocks = contents_of(fixture("numpy_blocks.npz"));
  const std::string seeds[] = {
      contents_of(fixture("numpy_piped.npz")), contents_of(fixture("numpy_version2.npy")),
      blocks.substr(40, 600),  // compressed data alone
      string_of(nn::to_npz_bytes({{"a", "text"}})),
      npy_file("{'descr':'>U1','fortran_order':True,'shape':(2,1,2)}", std::string(16, '\1'))};
  test::dice roll{1};
  for (std::size_t trial = 0; trial < 20000 / test::thrift; ++trial) {
    std::string file = seeds[trial % std::size(seeds)];
    for (std::size_t edits = 1 + roll.below(3); edits-- > 0;) {
      const std::size_t at = roll.below(file.size());
      const std::size_t count = 1 + roll.size(3);
      const char fill[] = {0, '\xff', '9', static_cast<char>(roll.next())};
      const std::size_t added = roll.below(4) == 0 ? roll.below(8) : count;
      file.replace(at, count, added, fill[roll.below(4)]);
    }
    CAPTURE(trial);
    CHECK(test::survives(bytes_in(file)));
  }
}

TEST_CASE("saving replaces a file, and keeps its link and its permissions") {
  const test::scratch_folder folder;
  const std::string path = folder.with("é.npz", "old");
  const std::string link = folder / "latest.npz";
  REQUIRE((::chmod(path.c_str(), 0600) == 0 && ::symlink("é.npz", link.c_str()) == 0));
  nn::save_npz(link, every_kind());
  CHECK((contents_of(path) == contents_of(fixture("samebits_kinds.npz"))));
  struct stat status{};
  CHECK((::stat(path.c_str(), &status) == 0 && (status.st_mode & 0777) == 0600));
  nn::save_npy(folder / "one.npy", ramp<float>());
  CHECK(nn::load_npy(folder / "one.npy") == ramp<float>());
  CHECK(folder.file_count() == 3);
}

TEST_CASE("a write that fails half way leaves the old file, and no other") {
  const test::scratch_folder folder;
  const std::string path = folder.with("run.npz", "old");
  rlimit before{};
  REQUIRE(::getrlimit(RLIMIT_FSIZE, &before) == 0);
  const rlimit tight{1000, before.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  REQUIRE(::setrlimit(RLIMIT_FSIZE, &tight) == 0);
  const std::string message =
      test::message_of<sb::file_error>([&] { nn::save_npz(path, every_kind()); });
  ::setrlimit(RLIMIT_FSIZE, &before);
  static_cast<void>(std::signal(SIGXFSZ, handler));
  CHECK(message == "samebits::nn::save_npz: cannot write " + path + ": File too large");
  CHECK(contents_of(path) == "old");
  CHECK(folder.file_count() == 1);
}

TEST_CASE("a path that is no file is refused") {
  const test::scratch_folder folder;
  REQUIRE(::mkfifo((folder / "pipe").c_str(), 0600) == 0);
  const std::pair<std::string, std::string> cases[] = {
      {folder / "no/such.npz", ": No such file or directory"},
      {folder / ".", ": it is a directory"},
      {folder / "pipe", ": it is not a regular file"}};
  for (const auto& each : cases) {
    const std::string& path = each.first;
    CHECK(complaint<sb::file_error>(path, [&] { return nn::load_npz(path); }) == each.second);
    CHECK(complaint<sb::file_error>(path, [&] { nn::save_npz(path, {}); }) == each.second);
  }
  CHECK(test::message_of([] { nn::save_npy("", 1); }) ==
        "samebits::nn::save_npy: the path is empty");
}

}  // namespace
}  // namespace checkpoint_npz_test
