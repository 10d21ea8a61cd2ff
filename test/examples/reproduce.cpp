// Runs examples/reproduce as a user would. The bits here and in the README agree with a separate
// Python implementation of docs/specification.md.
#include <doctest/doctest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <map>
#include <set>
#include <sstream>
#include <string>
#include <vector>

#include <samebits/schedule/threads.hpp>

#include "reproduce/table.hpp"

namespace {

struct row {
  std::string policy, schedule, processor;
  int distinct;
  std::string bits, speed;
};

struct output {
  int status;
  std::string text;
};

std::string contents_of(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream{SAMEBITS_SOURCE_DIR "/" + path}.rdbuf();
  return text.str();
}

/// Runs the example in a shell, after `before`, and collects both of its streams.
output run(const std::string& arguments, const std::string& before = "") {
  const std::string command = before + " '" SAMEBITS_REPRODUCE "' 2>&1 " + arguments;
  // NOLINTNEXTLINE(bugprone-command-processor): our own text
  std::FILE* const pipe = popen(command.c_str(), "r");
  REQUIRE(pipe != nullptr);
  std::string text;
  for (int c = std::fgetc(pipe); c != EOF; c = std::fgetc(pipe)) text += static_cast<char>(c);
  const int status = pclose(pipe);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, text};
}

output run_on(const std::string& file_contents) {
  const std::filesystem::path path = std::filesystem::temp_directory_path() /
                                     ("samebits " + std::to_string(getpid()) + " data.csv");
  std::ofstream{path} << file_contents;
  output result = run("--runs 2 '" + path.string() + "'");
  std::filesystem::remove(path);
  return result;
}

std::vector<row> rows_of(const std::string& text) {
  std::vector<row> rows;
  std::istringstream lines{text};
  for (std::string line; std::getline(lines, line);) {
    std::istringstream stream{line};
    std::vector<std::string> words{std::istream_iterator<std::string>{stream}, {}};
    if (words.size() > 2 && words[1] == "threads") words.erase(words.begin() + 2);
    if (words.size() >= 8 && words[5].starts_with("0x")) {
      rows.push_back({words[0], words[1], words[2], std::stoi(words[4]), words[5], words.back()});
    }
  }
  return rows;
}

bool has(const output& result, const std::string& part) {
  return result.text.find(part) != std::string::npos;
}

void check_bits(const output& result, const std::string& tree, const std::string& exact) {
  INFO(result.text);
  CHECK(result.status == 0);
  std::map<std::string, std::set<std::string>> schedules;
  for (const row& line : rows_of(result.text)) {
    if (line.schedule != "cuda_grid") schedules[line.policy].insert(line.schedule);
    if (line.policy == "fast_atomic") continue;
    CHECK(line.distinct == 1);
    CHECK(line.bits == (line.policy == "exact" ? exact : tree));
  }
  for (const char* policy : {"fast_atomic", "fixed_tree", "exact"}) {
    CHECK(schedules[policy] == std::set<std::string>{"sequential", "threads", "shuffled", "all"});
  }
}

std::string readme_bits(const std::string& policy) {
  std::set<std::string> bits;
  for (const row& line : rows_of(contents_of("README.md"))) {
    if (line.policy == policy) bits.insert(line.bits);
  }
  REQUIRE(bits.size() == 1);
  return *bits.begin();
}

void check_readme_bits(const output& result) {
  check_bits(result, readme_bits("fixed_tree"), readme_bits("exact"));
}

bool varies(const output& result, const std::string& schedule) {
  return std::ranges::any_of(rows_of(result.text), [&](const row& line) {
    return line.policy == "fast_atomic" && line.schedule == schedule && line.distinct > 1;
  });
}

void check_refused(const output& result, const std::string& message) {
  INFO(result.text);
  CHECK(result.status == 2);
  CHECK(result.text.starts_with("reproduce: "));
  CHECK(has(result, message));
}

reproduce::outcome seen(std::uint64_t bits) { return {{{bits, 1}}}; }

}  // namespace

TEST_CASE("the default run has the README's bits, and fast_atomic varies") {
  output result = run("", "SAMEBITS_DETERMINISTIC=0");
  check_readme_bits(result);
  CHECK(varies(result, "shuffled"));
  if (samebits::detail::allowed_processors() > 1) {
    // A busy machine may keep the threads from running side by side for a while.
    for (int attempt = 0; attempt < 10 && !varies(result, "threads"); ++attempt) {
      result = run("", "SAMEBITS_DETERMINISTIC=0");
    }
    CHECK(varies(result, "threads"));
  }
}

TEST_CASE("on a device, the rows have the README's bits" * doctest::skip()) {
  const output result = run("--runs 3");
  check_readme_bits(result);
  std::vector<row> rows = rows_of(result.text);
  std::erase_if(rows, [](const row& line) { return line.schedule != "cuda_grid"; });
  CHECK(rows.size() == 3);
  for (const row& line : rows) {
    CHECK((line.processor == "simulator") == has(result, "ptxsim"));
    CHECK((line.speed == "-") == has(result, "ptxsim"));
  }
}

TEST_CASE("the same numbers in another format give the same bits") {
  std::string text = "\xef\xbb\xbfHandwritten digits\r\n\r\n";
  for (const char c : contents_of("examples/data/digits.csv")) {
    text += c == ',' ? ",0;" : c == '\n' ? ",0\r\n" : std::string(1, c);
  }
  check_readme_bits(run_on(text));
  check_readme_bits(
      run("--runs=2 -", "tr , '\\t' < '" SAMEBITS_SOURCE_DIR "/examples/data/digits.csv' |"));
}

TEST_CASE("SAMEBITS_DETERMINISTIC gives fast_atomic the tree's bits") {
  const output result = run("--runs 5", "SAMEBITS_DETERMINISTIC=1");
  check_readme_bits(result);
  for (const row& line : rows_of(result.text)) {
    CHECK(line.distinct == 1);
    if (line.policy == "fast_atomic") CHECK(line.bits == readme_bits("fixed_tree"));
  }
}

TEST_CASE("generated data, from no values to more than one piece") {
  check_bits(run("--n 0 --runs 2"), "0x0000000000000000", "0x0000000000000000");
  check_bits(run("--n 1 --runs 2"), "0xbf8e90ef708e95ab", "0xbf8e90ef708e95ab");
  check_bits(run("--n=1e3 --seed 7 --runs 2"), "0x402272218204deec", "0x402272218204deeb");
  check_bits(run("--n 8400000 --runs 1", "SAMEBITS_ISA=scalar"), "0x40669ec3b47d55b9",
             "0x40669ec3b47d55b8");
}

TEST_CASE("bad arguments, files and settings are refused with their cause") {
  for (const std::string count :
       {"-1", "", "ten", "1.5", "1e", "1e-3", "12x", "2e19", "18446744073709551616"}) {
    check_refused(run("--n '" + count + "'"),
                  "--n takes a whole number from 0 to 18446744073709551615, not '" + count + "'");
  }
  check_refused(run("--n"), "--n needs a number");
  check_refused(run("--n 1 --n 2"), "--n is given twice");
  check_refused(run("--runs 0"), "--runs takes a whole number from 1 to");
  check_refused(run("--fast"), "unknown option '--fast'");
  check_refused(run("--n 1 a"), "not both");
  check_refused(run("a b"), "give one file");
  check_refused(run("''"), "the file name is empty");
  check_refused(run("-- --missing"), "--missing: cannot open");
  check_refused(run("."), ".: is a directory");
  check_refused(run_on(""), "data.csv: ");
  check_refused(run_on("1,2,3\n4,5,6\n7,x,9\n"), "data.csv:3: ");
  check_refused(run("--help >&-"), "cannot write");
  for (const std::string name : {"SAMEBITS_ISA", "SAMEBITS_THREADS", "SAMEBITS_DETERMINISTIC"}) {
    check_refused(run("", name + "=many"), name + " is \"many\"");
  }
}

TEST_CASE("--help explains and succeeds") {
  const output result = run("--help");
  CHECK(result.status == 0);
  CHECK(result.text.starts_with("Usage: reproduce"));
}

TEST_CASE("rows that disagree fail a reproducible policy, and no other") {
  for (const bool reproducible : {false, true}) {
    std::ostringstream text;
    reproduce::report table{text, seen(1)};
    table.begin("policy", reproducible);
    table.add("sequential", "scalar", seen(1));
    table.add("shuffled", "scalar", seen(2));
    table.end();
    CHECK(table.conclude() == !reproducible);
    CHECK(has({0, text.str()}, "FAILED: policy gave 2 different results") == reproducible);
  }
}

TEST_CASE("the error counts the steps between doubles") {
  constexpr std::uint64_t sign = std::uint64_t{1} << 63;
  CHECK(reproduce::greatest_error({{{7, 1}, {12, 5}}}, 10) == "3 ulp");
  CHECK(reproduce::greatest_error(seen(sign | 2), 3) == "5 ulp");
  CHECK(reproduce::greatest_error(seen(sign), 0) == "0 ulp");
  CHECK(reproduce::greatest_error(seen(0x7ff8000000000000), 3) == "overflow");
}
