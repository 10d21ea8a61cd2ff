#include <doctest/doctest.h>
#include <unistd.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <samebits/audit/diff.hpp>

#include "support/data.hpp"
#include "support/errors.hpp"
#include "trace/files.hpp"

namespace trace_reader_test {
namespace {

namespace sb = samebits;
namespace audit = samebits::audit;
using test::replaced;
using test::scratch_file;

const std::string& fixture() {
  static const std::string text = test::contents_of(test::version1_trace);
  return text;
}

audit::trace_difference against_fixture(const std::string& text) {
  return audit::diff_traces(test::version1_trace, scratch_file{text}.path());
}

bool reads_as_fixture(const std::string& text) {
  const audit::trace_difference found = against_fixture(text);
  return found.same && found.agreeing == 11 && found.manifests.empty() && found.b.closed;
}

/// The message from the line number on.
std::string refusal(const std::string& path) {
  return replaced(test::message_of<sb::format_error>([&] { return test::records_of(path); }),
                  "samebits::audit::trace_reader: " + path + ":", "");
}

std::string refusal_of(const std::string& text) { return refusal(scratch_file{text}.path()); }

TEST_CASE("a version 1 trace opens") {
  CHECK(audit::trace_reader{test::version1_trace}.manifest().get("cpu") == "Some CPU, \"fast\"");
  const std::vector<audit::trace_record> records = test::records_of(test::version1_trace);
  REQUIRE(records.size() == 11);
  CHECK((records[0].shape.empty() && records[0].min == static_cast<double>(0.1f)));
  CHECK(records[1].shape == std::vector<std::size_t>{2, 3});
  CHECK((records[1].sum == 1.25 && records[1].nonfinite == 1));
  CHECK(records[2].name == "tab\there\r\nnew line, \"quoted\"; 50% = \u635f\u5931 \U0001F600");
  CHECK(records[7].type == audit::element_type::bfloat16);
  CHECK(records[8].data.value_or(std::vector<std::byte>{}).size() == 1200);
  CHECK(!records[9].data);
  CHECK(records[10].step == UINT64_MAX);
}

TEST_CASE("a trace reads the same after Windows or a spreadsheet has saved it") {
  const std::string& text = fixture();
  const std::string windows = replaced(text, "\n", "\r\n");
  const auto widened = [&](std::string wide, std::size_t before, std::size_t after) {
    for (const char c : windows) (wide.append(before, '\0') += c).append(after, '\0');
    return wide;
  };
  const std::string quoted = '"' + replaced(replaced(text, "\t", "\",\""), "\n", "\"\n\"") + '"';
  for (const std::string& saved :
       {windows, replaced(text, "\n", "\r"), "\xef\xbb\xbf" + windows + '\x1a',
        widened("\xff\xfe", 0, 1), widened("\xfe\xff", 1, 0), widened("", 0, 3), quoted,
        "sep=;\nMy run\n" + replaced(replaced(text, "\t", ";"), "\n", ";;;\n;;;\n"),
        replaced(text, "\t", " \xc2\xa0 "), replaced(text, "\n", "\n# a note\n"),
        replaced(text, "\nrecord=2", "\tmy note\nrecord=2"), text.substr(0, text.size() - 1)}) {
    CAPTURE(saved.substr(0, 60));
    CHECK(reads_as_fixture(saved));
  }
  CHECK(refusal_of(replaced(widened("\xff\xfe", 0, 1), std::string{"S\0U", 3}, "su"))
            .starts_with("10: "));
}

TEST_CASE("a damaged trace gets its line and the cause") {
  const std::string& text = fixture();
  const auto without_line = [&](const char* start) {
    const std::size_t at = text.find(start);
    return text.substr(0, at) + text.substr(text.find('\n', at) + 1);
  };
  const auto forged = [&](const char* from, const std::string& to) {
    return test::resealed(replaced(text, from, to));
  };
  const struct {
    std::string text;
    const char* message;
  } cases[] = {
      {"", "1: the file is empty"},
      {"a,b\n1,2\n", "1: the file is no trace"},
      {replaced(text, "trace=1", "trace=2"), "1: the trace has format version 2, and this release"},
      {text.substr(0, 70), "3: the file ends within its manifest"},
      {replaced(text, "=loss", "=lost"), "7: the line was changed or damaged"},
      {replaced(text, "record=2", "oops\nrecord=2"), "9: the line is cut short or foreign"},
      {replaced(text, "\nrecord=2", "\trecord=2"), "8: two lines have run together"},
      {without_line("key=seed"), "6: expected the cell key= but found \"record=0\""},
      {without_line("record=1"), "8: the line belongs after 2 records, but follows 1"},
      {without_line("record=10"), "18: the line belongs after 11 records, but follows 10"},
      {without_line("from="), "16: the data should go on from element 256"},
      {text + text, "20: there is text after the end"},
      {forged("key=cpu", "key=seed"), "5: the manifest repeats a key"},
      {forged("manifest=4", "manifest=1025"), "2: the manifest has more than 1024"},
      {forged("=loss", "=los%7"), "7: the value of name= is not valid"},
      {forged("=loss", '=' + std::string(4097, 'x')), "7: the name is longer than the limit"},
      {forged("float32", "float33"), "7: the value of type= is not valid"},
      {forged("min=0.1", "min=0.1.1"), "7: the value of min= is not valid"},
      {forged("2x3", "2x"), "8: the value of shape= is not valid"},
      {forged("2x3", "4294967296x4294967296"), "8: the shape is too large"},
      {forged("2x3", "268435457"), "8: the record keeps more than the limit"},
      {forged("3dcccccd", "3dcccc"), "7: the data ends within an element"},
      {forged("3dcccccd", "3dccccce"), "7: the data does not have the record's shape and digest"},
      {forged("3dcccccd", "3dcccccd\tx=1"), "7: unexpected cell \"x=1\""},
      {replaced(text, "=loss", std::string(65536, ' ')), "7: the line is longer than the limit"}};
  for (const auto& [damaged, message] : cases) {
    CHECK(refusal_of(damaged).substr(0, std::string_view{message}.size()) == message);
  }
}

TEST_CASE("a file beyond the limits, or none, is refused without being read") {
  CHECK(refusal("/dev/zero") == "1: the line is longer than the limit of 65536 bytes");
  const scratch_file sparse{fixture()};
  if (truncate(sparse.path().c_str(), audit::trace_limits::file_bytes + 1) == 0) {
    CHECK(refusal(sparse.path()) == " the file is larger than the limit of 64 GiB");
  }
  CHECK(test::message_of<sb::file_error>([] {
          return test::records_of("/");
        }).ends_with("cannot read /: Is a directory"));
}

TEST_CASE("a trace that was cut anywhere gives its whole records") {
  const std::string& text = fixture();
  const std::size_t end = text.find("end=");
  for (std::size_t length = text.find("record=0"); length < text.size() - 1; length += 7) {
    CAPTURE(length);
    // A record is whole if at most its last newline is missing.
    std::uint64_t whole = 0;
    for (std::size_t at = text.find("record=1\t"); at <= length + 1; ++whole) {
      at = at == end ? std::string::npos : std::min(text.find("record=", at + 1), end);
    }
    const audit::trace_difference found = against_fixture(text.substr(0, length));
    CHECK((found.b.records == whole && found.agreeing == whole && !found.b.closed));
    CHECK(!found.same);  // even with all 11: more may have been lost
  }
  const scratch_file open{text.substr(0, end)};
  CHECK(to_string(against_fixture(open.text()))
            .starts_with("Only one trace is complete. They agree in 11 records.\n"));
  CHECK(audit::diff_traces(open.path(), open.path()).same);
  const audit::trace_difference more = against_fixture(text.substr(0, end) + "record=11\tst\r\n");
  CHECK(!more.same);
  CHECK(to_string(more).find(":19: the last record is cut short") != std::string::npos);
}

TEST_CASE("a mutated trace is refused, or gives none but the true records") {
  test::dice roll{11};
  int refused = 0;
  for (int trial = 0; trial < 3000 / test::thrift; ++trial) {
    std::string text = fixture();
    for (std::size_t edits = 1 + roll.below(3); edits != 0; --edits) {
      const std::size_t at = roll.below(trial % 3 == 0 ? text.size() : 1500);
      const std::string noise(1, static_cast<char>(roll.next()));
      text.replace(at, roll.size(4),
                   roll.below(2) == 0 ? noise : text.substr(roll.below(1500), roll.size(6)));
    }
    const bool forged = trial % 2 == 0;
    try {
      const audit::trace_difference found = against_fixture(forged ? test::resealed(text) : text);
      CHECK(!to_string(found).empty());
      CHECK((forged || (found.agreeing == found.b.records && found.manifests.empty())));
    } catch (const sb::format_error&) {
      ++refused;
    }
  }
  CHECK(refused > 2000 / test::thrift);
}

template <class Bits>
std::optional<std::uint64_t> ulps(audit::element_type type, Bits a, Bits b) {
  return audit::diff_elements(type, std::as_bytes(std::span{&a, 1}),
                              std::as_bytes(std::span{&b, 1}))
      .value_or(audit::array_difference{})
      .first.ulps;
}

TEST_CASE("distances in ulps") {
  using type = audit::element_type;
  CHECK(ulps(type::float32, 0.0f, -0.0f) == 0U);
  CHECK(ulps(type::float32, 1e-45f, -1e-45f) == 2U);
  CHECK(ulps(type::float32, 0x7f7fffffU, 0x7f800000U) == 1U);
  CHECK(!ulps(type::float32, 0x7fc00000U, 0x7fc00001U));
  CHECK(ulps(type::float64, -1.0, -2.0) == std::uint64_t{1} << 52U);
  CHECK(ulps(type::float64, 0x7ff0ULL << 48U, 0xfff0ULL << 48U) == 0xffe0ULL << 48U);
  CHECK(!ulps<std::uint16_t>(type::float16, 0x7c01, 0x7c00));
  CHECK(ulps<std::uint16_t>(type::bfloat16, 0x7c01, 0x7c00) == 1U);
  CHECK(ulps<std::int8_t>(type::int8, -128, 127) == 255U);
  CHECK(ulps<std::int64_t>(type::int64, INT64_MAX, INT64_MIN) == UINT64_MAX);
  CHECK(
      test::message_of([] { return ulps(type::float64, 1.0f, 2.0f); }) ==
      "samebits::audit::diff_elements: 4 and 4 bytes are not the same number of float64 elements");
}

}  // namespace
}  // namespace trace_reader_test
