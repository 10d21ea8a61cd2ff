#include "input/read_table.hpp"
#include "support/data.hpp"
#include "support/scratch.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <initializer_list>
#include <locale>
#include <numeric>
#include <random>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

#if __has_include(<unistd.h>)
#include <unistd.h>
#endif

namespace examples_read_table_test {
namespace {

using namespace std::string_view_literals;
using texts = std::initializer_list<std::string_view>;

std::vector<std::uint64_t> bits_of(const std::vector<double>& values) {
  std::vector<std::uint64_t> bits(values.size());
  std::transform(values.begin(), values.end(), bits.begin(),
                 [](double value) { return std::bit_cast<std::uint64_t>(value); });
  return bits;
}

template <class Read>
std::string message_of(Read read) {
  try {
    static_cast<void>(read());
  } catch (const examples::input_error& error) {
    return error.what();
  }
  return "no error";
}

void check_reads(texts files, std::size_t columns, const std::vector<double>& values) {
  for (const std::string_view text : files) {
    CAPTURE(std::string(text));
    examples::table table;
    CHECK(message_of([&] { table = examples::parse_table(text, "f"); }) == "no error");
    CHECK(table.columns == columns);
    CHECK(table.rows == values.size() / columns);
    CHECK(bits_of(table.values) == bits_of(values));
  }
}

void check_refuses(texts files, const std::string& start, const std::string& cause = "") {
  for (const std::string_view text : files) {
    const std::string message = message_of([&] { return examples::parse_table(text, "f"); });
    CAPTURE(std::string(text));
    CAPTURE(message);
    CHECK(message.starts_with(start));
    CHECK(message.find(cause) != std::string::npos);
  }
}

std::string as_utf16(std::u16string_view text, bool big_endian) {
  std::string bytes = big_endian ? "\xFE\xFF" : "\xFF\xFE";
  for (const char16_t unit : text) {
    bytes += static_cast<char>(big_endian ? unit >> 8U : unit);
    bytes += static_cast<char>(big_endian ? unit : unit >> 8U);
  }
  return bytes;
}

/// Makes the global C++ locale write 1.234,5 while it lives.
class comma_locale {
 public:
  comma_locale() : previous_(std::locale::global(std::locale(std::locale::classic(), new facet))) {}
  comma_locale(const comma_locale&) = delete;
  comma_locale& operator=(const comma_locale&) = delete;
  ~comma_locale() { std::locale::global(previous_); }

 private:
  struct facet : std::numpunct<char> {
    [[nodiscard]] char do_decimal_point() const override { return ','; }
    [[nodiscard]] char do_thousands_sep() const override { return '.'; }
    [[nodiscard]] std::string do_grouping() const override { return "\3"; }
  };
  std::locale previous_;
};

// The standard fixes this engine's output but not that of its distributions, hence the `%`.
using engine = std::mt19937_64;

std::string_view pick(engine& random, texts choices) {
  return choices.begin()[random() % choices.size()];
}

double random_value(engine& random) {
  if (random() % 2 == 0) return static_cast<double>(static_cast<int>(random() % 4001) - 2000) / 8;
  const std::uint64_t exponent = 1 + (random() % 2046);
  return std::bit_cast<double>((random() & 0x800F'FFFF'FFFF'FFFFU) | (exponent << 52U));
}

std::string spell(double value, char decimal, engine& random) {
  std::array<char, 40> buffer{};
  char* const first = buffer.data();
  char* const last = first + buffer.size();
  const std::to_chars_result end =
      random() % 2 == 0 ? std::to_chars(first, last, value)
                        : std::to_chars(first, last, value, std::chars_format::scientific, 18);
  std::string text(first, end.ptr);
  std::replace(text.begin(), text.end(), '.', decimal);
  return !text.starts_with('-') && random() % 8 == 0 ? '+' + text : text;
}

struct sample {
  std::vector<double> values;
  std::size_t columns;
  std::string text;
};

sample random_sample(engine& random) {
  sample result{{}, 1 + (random() % 6), ""};
  const std::string separator(pick(random, {",", ", ", ";", " ; ", "\t", " ", "   "}));
  const std::string newline(pick(random, {"\n", "\r\n", "\r"}));
  const std::string quote(pick(random, {"", "", "\""}));
  const std::string row_end = random() % 4 == 0 ? separator + newline : newline;
  const bool can_hold_commas = !quote.empty() || (result.columns > 1 && separator[0] != ',');
  const char decimal = can_hold_commas && random() % 2 == 0 ? ',' : '.';
  const auto add_row = [&](auto cell) {
    for (std::size_t i = 0; i < result.columns; ++i) {
      result.text.append(i == 0 ? "" : separator).append(quote).append(cell(i)).append(quote);
    }
    result.text += row_end;
    if (random() % 4 == 0) result.text.append(pick(random, {"", " ", ";;", "# 1,2"})) += newline;
  };
  if (random() % 3 == 0) result.text += "Measurements" + newline;
  if (random() % 2 == 0) add_row([](std::size_t i) { return 'x' + std::to_string(i); });
  for (std::size_t rows = 1 + (random() % 6); rows > 0; --rows) {
    add_row([&](std::size_t) {
      // The mark in -0.0625 cannot be a thousands separator, so each file has one reading.
      result.values.push_back(result.values.empty() ? -0.0625 : random_value(random));
      return spell(result.values.back(), decimal, random);
    });
  }
  const std::uint64_t encoding = random() % 6;
  if (encoding == 2) result.text.insert(0, "\xEF\xBB\xBF");
  if (encoding < 2) {
    result.text = as_utf16(std::u16string(result.text.begin(), result.text.end()), encoding == 1);
  }
  return result;
}

void mutate(std::string& text, engine& random) {
  const std::size_t at = random() % (text.size() + 1);
  switch (random() % 4) {
    case 0:
      text.erase(at, 1 + (random() % 8));
      break;
    case 1:
      text.insert(at, 1, static_cast<char>(random()));
      break;
    case 2:
      text.resize(at);
      break;
    default:
      text.insert(at, pick(random, {",", ";", "\t", " ", "\"", "\n", "\r", "#", ".", "-", "e999",
                                    "sep=", "decimal=,\n", "\xC2\xA0", "\n\"\"\n", "nan"}));
  }
}

}  // namespace

TEST_CASE("read_table: every dialect gives the same numbers") {
  const std::u16string_view wide = u"\u6E29\u5EA61\t\U0001F600\r\n1.5\t\u22122\r\n3\t4.25\r\n";
  check_reads({"1.5,-2\n3,4.25\n",
               "1.5;-2\r\n3;4.25",
               "1.5\t-2\r3\t4.25\r",
               "  1.5   -2 \n\t3\t 4.25\n",
               "1.5 , -2\n3,\t4.25\n",
               "1,5;-2\n3;4,25\n",
               "1,5\t-2\n3\t4,25\n",
               "1,5 -2\n3 4,25\n",
               "\"1,5\",-2\n3,\"4,25\"\n",
               "\"a\",\"b, \"\"c\"\"\"\n\"1.5\",\"-2\"\n\"3\",\"4.25\"\n",
               "\"Weight\n(kg)\",b\n1.5,-2\n3,4.25\n",
               "Results for 2024\n\n1.5,-2\n\n \n3,4.25\n\n",
               "Title;;\nYear;2024;\n;;\nx1;x2;\n1.5;-2;\n;;\n3;4.25;\n",
               "Run 3\nx y\n1.5 -2\n3 4.25\n",
               "Item #,b\n1.5,-2\n3,4.25\n",
               ",a,b\n,1.5,-2\n,3,4.25\n",
               "# x y\n1.500e+00 -2.000e+00 # first\n#\n+3. .425E1\n",
               "sep=;\r\n1,5;-2\r\n3;4,25\r\n",
               "\"sep=|\"\na|b\n1.5|-2\n3|4.25\n",
               "sep=\t\n1.5\t-2\n3\t4.25\n",
               "\uFEFF1.5,-2\n\uFEFF3,4.25\n\x1A",
               "\u00A01.5\u202F,\u22122\n\uFF13,4.25\u200B\n",
               "L\xE4nge;\xB5m\n1,5\xA0;-2\n3;4,25\n",
               as_utf16(wide, false),
               as_utf16(wide, true)},
              2, {1.5, -2, 3, 4.25});
  check_reads({"1.5\n2\n", "V1\n1.5\n2", "Run 3\n1.5\n2\n", "Title\n\"\"\nx\n1.5\n2\n",
               "1,5;\n2;\n", "\"1,5\"\n2\n"},
              1, {1.5, 2});
}

TEST_CASE("read_table: numbers are correctly rounded") {
  check_reads(
      {"0.1 -0 1e23 9007199254740993 9007199254740993.00000000000000000000001 "
       "1.7976931348623157e308 2.2250738585072014e-308"},
      7,
      {0x1.999999999999ap-4, std::bit_cast<double>(std::uint64_t{1} << 63U), 0x1.52d02c7e14af6p+76,
       0x1p53, 0x1.0000000000001p53, 0x1.fffffffffffffp1023, 0x1p-1022});
  check_reads({"007 4294967295 4294967296 12e1"}, 4, {7, 4294967295, 4294967296, 120});
  check_reads({"4.9e-324", "2,5e-324;"}, 1, {std::bit_cast<double>(std::uint64_t{1})});
  check_refuses({"1\n1e309", "1\n-1e-400", "1\n1e99999999999999999999"},
                "f:2: ", "outside the range of a double");
}

TEST_CASE("read_table: a comma with two readings is refused until the file settles it") {
  check_refuses(
      {"1,5\n2,7\n"},
      "f:1: '1,5' is ambiguous: if the commas separate columns, add a first line 'sep=,'; "
      "if they are decimal commas, add a first line 'decimal=,'");
  check_refuses({"x\n1,5\n2,7\n", "Weight, kg\n1,5\n", "3\n1,5\n"}, "f:2: '1,5' is ambiguous");
  check_refuses({"1,234", "1,2\n3\n4,5\n", "12,05\n3,50\n", "1,5, 2,5\n"}, "f:1: ", "ambiguous");
  check_refuses({"1,234;5,678\n", "1,234\t5\n", "\"1,234\",5\n"}, "f:1: '1,234' is ambiguous",
                "'decimal=,'");
  check_refuses({"1,234.5\n2,345.6\n", "1,000,000\n", "1 234,5\n", "1 000\n2 500\n"},
                "f:1: ", "without thousands separators");
  check_reads({"sep=,\n1,5\n2,7\n", "x,y\n1,5\n2,7\n", "1, 5\n2, 7\n", "decimal=.\n1,5\n2,7"}, 2,
              {1, 5, 2, 7});
  check_reads({"1,5\n2,-7\n"}, 2, {1, 5, 2, -7});
  check_reads({"255,128,100\n1,200,300\n"}, 3, {255, 128, 100, 1, 200, 300});
  check_reads({"decimal=,\n1,5\n2,7\n", "sep=;\n1,5\n2,7\n"}, 1, {1.5, 2.7});
  check_reads({"1,5\n2\n3\n"}, 1, {1.5, 2, 3});
  check_reads({"1,5\n2,05\n"}, 1, {1.5, 2.05});
  check_reads({"1,234;0,125\n", "decimal=,\n1,234\t0,125\n", "1.234;0.125\n"}, 2, {1.234, 0.125});
  check_refuses({"1,5;2\n1.234;3\n"}, "f:2: '1.234' conflicts with '1,5' on line 1");
  check_refuses({"decimal=,\n1.5;2\n"}, "f:2: '1.5' conflicts with the 'decimal=' line");
  check_refuses({"a,b\n1,5,2,5\n"}, "f:2: '1,5,2,5' has 4 values, but the header has 2");
  check_refuses({"a,b,\n1,5,2,\n"}, "f:2: '1,5,2,' has 3 values, but the header has 2");
  check_reads({"# x,y\n1,5\n2,7\n", "1, 5,\n2, 7,\n"}, 2, {1, 5, 2, 7});
  check_refuses({"# Weight, kg\n1,5\n2,7\n"}, "f:2: '1,5' is ambiguous");
  check_refuses({"1,2;\n3,4\n"}, "f:1: '2;' in column 2 is not a number");
  check_refuses({"sep=x\n1\n", "sep=\n1\n", "decimal=;\n1\n"}, "f:1: ", "is not supported");
}

TEST_CASE("read_table: a damaged first row is not skipped as a header") {
  check_refuses({"1,2,x\n4,5,6\n"}, "f:1: 'x' in column 3 is not a number");
  check_refuses(
      {"1,x\n3,4\n", "x,y,3\n4,5,6\n", "1x2\n3,4.5\n", "x 2\n3 4\n", "1O\n2\n", "O.5\n2\n",
       "l5\n2\n", "x1.5\n2\n", "$5\n2\n", "1.5 kg\n2\n", "about 3\n2\n", "\u20131\n2\n"},
      "f:1: ", "start the line with '#'");
  check_refuses({"NA,NA\n3,4\n", "#N/A,2\n3,4\n", "nan\n2\n"}, "f:1: ", "missing or non-finite");
  check_refuses({"a,b\n1,x\n3,4\n", "a\n1..5\n2\n", "a\n\"\"\n2\n"}, "f:2: ");
}

TEST_CASE("read_table: a wrong character anywhere in a first row of several values is caught") {
  for (const char separator : ",;\t "sv) {
    std::string text = "1.5,-20,3\n4,5,6.5\n";
    std::replace(text.begin(), text.end(), ',', separator);
    for (std::size_t at = 0; at < text.find('\n'); ++at) {
      for (const char wrong : "xO$\"/"sv) {
        std::string damaged = text;
        damaged[at] = wrong;
        check_refuses({damaged}, "f:1: ");
      }
    }
  }
}

TEST_CASE("read_table: row labels and numeric headers are not taken for data") {
  check_refuses({",a,b\n0,1.5,2\n", "\"\",\"a\"\n\"1\",1.5\n", "\"a\" \"b\"\n\"1\" 1.5 2\n"},
                "f: the first column has no name", "index=False");
  check_refuses({",0,1\n0,1.5,2\n"}, "f: the first column has no name", "index=False");
  check_refuses({"0,1\n1.5,2\n", "0,1,2,3,4\n7,7,7,7,7\n", "\"2020\",\"2021\"\n1,2\n"},
                "f:1: ", "could be column names or data");
  check_reads({"0,1,2\n3,4,5\n"}, 3, {0, 1, 2, 3, 4, 5});
  check_reads({"x,y\n0,1\n1.5,2\n"}, 2, {0, 1, 1.5, 2});
}

TEST_CASE("read_table: a bad row is named by line and cause") {
  check_refuses({"1,2,3\n\n4,5\n", "1 2 3\r# c\r4 5\r"},
                "f:3: ", "has 2 values, but the first row has 3");
  check_refuses({"1;2;3\r\n\r\n4;5;\r\n", "\"x\ny\";y;z\n4;5;\n"}, "f:3: column 3 is empty");
  check_refuses({"x;y;z\n1;2\n4;5;6\n"}, "f:2: '1;2' has 2 values, but the header has 3");
  check_refuses({"1,2,3\n4,,6\n", "1\t2\t3\n4\t\t6\n"}, "f:2: column 2 is empty");
  check_refuses({"x,y,z\n1,2.5,\n4,5,6\n"}, "f:2: column 3 is empty");
  check_refuses({"1;2\n;4\n", "1\n\"\"\n2\n"}, "f:2: column 1 is empty");
  check_refuses({"1\nnan", "1\n-Inf", "1\nNA", "1\n#DIV/0!", "1 2\n3 #N/A"},
                "f:2: ", "missing or non-finite");
  check_refuses({"1;2\n1.234,5;2", "1;2\n1 234;2", "1 2\n1\u00A0234 2", "1;2\n1'234;2"},
                "f:2: ", "has thousands separators");
  check_refuses({"1\n0x10", "1\n1e", "1\n+-1", "1\n5%", "1\n2024-01-02", "1\nTotal"},
                "f:2: ", "in column 1 is not a number");
  check_refuses({"1,2.5\n3;4\n"}, "f:2: '3;4' has 1 value, but the first row has 2");
  check_refuses({"1,2.5\n\"3,4\n"}, "f:2: ", "unmatched quote");
  check_refuses({"name,age\nann,31\nbob,45\n"}, "f:2: 'ann' in column 1 is not a number");
  check_refuses({"1\n" + std::string(1000, 'x')}, "f:2: '" + std::string(40, 'x') + "...' in");
}

TEST_CASE("read_table: a file that is no table is refused") {
  check_refuses({"", "\n \n", "\uFEFF", "# note\n", ";;\n"}, "f: holds no numbers");
  check_refuses({"a,b\n"}, "f:1: 'a,b' is text, and no row of numbers follows");
  check_refuses({"1\r\n2\0"sv, "1\n\x1A\n2"}, "f:2: a control character", "binary");
  check_refuses({"PK\x03\x04", "\x1F\x8B", "\x93NUMPY\x01", "\xFF\xFE\0\0"sv, "1\0\n\0"sv},
                "f:1: a control character", "save it as UTF-8 text");
  check_refuses({as_utf16(u"1", false) + '2'}, "f: cannot be converted from UTF-16");
  std::string prose;
  for (int i = 0; i < 21; ++i) prose += "some words\n";
  check_refuses({prose + "7\n"}, "f:1: ", "within 20 lines");
}

TEST_CASE("read_table: reads the digits and reports paths that cannot be read") {
  const std::string folder = SAMEBITS_SOURCE_DIR "/examples/data";
  const examples::table digits = examples::read_table(folder + "/digits.csv");
  CHECK(digits.rows == 1797);
  CHECK(digits.columns == 65);
  CHECK(std::accumulate(digits.values.begin(), digits.values.end(), 0.0) == 569788);
  CHECK(message_of([&] { return examples::read_table(folder); }) ==
        folder + ": is a directory, not a file");
  CHECK(message_of([&] {
          return examples::read_table(folder + "/absent");
        }).starts_with(folder + "/absent: cannot open: "));
}

TEST_CASE("read_table: the columns' names come back as written") {
  using names = std::vector<std::string>;
  const auto names_of = [](const std::string& text) {
    return examples::parse_table(text, "f").names;
  };
  CHECK(names_of("1 2\n3 4\n").empty());
  CHECK(names_of("A title of words\n1 2\n3 4\n").empty());
  CHECK(names_of("\xEF\xBB\xBFTitle\r\n\r\n;seed; loss\xC2\xA0;\r\n;1;2,5\r\n") ==
        names{"seed", "loss"});
  CHECK(names_of("\"a,\tb\",\"two\nlines\",\"\"\"c\"\"\"\n1,2,3\n") ==
        names{"a,\tb", "two\nlines", "\"c\""});
  CHECK(names_of("損失（平均）,x−😀\n1,2.5\n") == names{"損失（平均）", "x−😀"});
  CHECK(names_of(as_utf16(u"é\t😀\r\n1\t2\r\n", true)) == names{"é", "😀"});
  CHECK(names_of("voilà,L\xE4nge\n1,2.5\n") == names{"voilà", "L\xE4nge"});
}

TEST_CASE("read_table: a tensor, an array or a list of one number is that number") {
  for (const std::string cell :
       {"tensor(0.25)", "tensor(2.5000e-01, device='cuda:0', grad_fn=<NllLossBackward0>)",
        "tensor([[0.25]], requires_grad=True)", "np.float32(0.25)", "array(0.25, dtype=float32)",
        "Array(0.25, dtype=float32, weak_type=True)", "tf.Tensor(0.25, shape=(), dtype=float32)",
        "[0.25]"}) {
    check_reads({"x,y\n1," + cell + '\n', "x,y\n1,\"" + cell + "\"\n", "1 " + cell}, 2, {1, 0.25});
  }
  check_reads(
      {R"(1,"""[0.25]""")",
       R"x(1,"<tf.Tensor: shape=(1,), dtype=float32, numpy=array([0.25], dtype=float32)>")x"},
      2, {1, 0.25});
  check_refuses({"1\n[1,5]", "1\n\"tensor([1., 2.], device='cpu')\"", "1\nlog(2)", "1\n(5)",
                 "1\n[]", "1\ntensor(=)"},
                "f:2: ", "is not a number");
  check_refuses({"1\ntensor(nan, device='cpu')"}, "f:2: ", "missing or non-finite");
}

TEST_CASE("parse_columns: each column keeps its numbers, whatever the others hold") {
  for (const std::string_view text :
       texts{"run,score\nrun1,0.5\nrun2,2\n", "Title\r\n\r\nrun;score;\r\na, b;0,5;\r\nc;2;\r\n",
             "run\tscore\nrun 1\t0.5\nrun 2\t2\n", "run  score\nfirst  0.5\nsecond  2\n",
             "run,score\nbase,0.5\nrate 3,2\n", "sep=|\nmodel|score|note\na|0.5|b c\nd|2|e\n",
             "run,score\na,\nb,0.5\nc,NA\nd,2\n", "run\tscore\na\t\nb\t0.5\n\t2\n",
             "x,score,y\n1,,\n2,0.5,\n3,,7\n4,2,\n", "note,score\n\"two\nlines, #1\",0.5\n,2\n",
             "n,score,run\n1,0.5,run #1\n2,2,a;b\n", "Year,2024\nrun,score,x\na,0.5,b\nc,2,d\n",
             "when,score\n2024-01-02 10:00:00,0.5\n2024-01-02 10:01:00,2\n", ",score\n0,0.5\n1,2\n",
             "# x,score\n7 0.5\n8 2\n", "1st,score\n7,0.5\n8,2\n"}) {
    CAPTURE(std::string(text));
    const examples::column score = examples::parse_columns(text, "f").columns.at(1);
    CHECK(score.name == "score");
    CHECK(bits_of(score.numbers) == bits_of({0.5, 2}));
    CHECK(score.filled() == 2);
  }
}

TEST_CASE("parse_columns: a word among a column's numbers is kept, with its line") {
  const auto line_of_word = [](std::string_view text) {
    return examples::parse_columns(text, "f").columns.back().words.at(0).line;
  };
  CHECK(line_of_word("run,score\na,0.5\nb,failed\nc,2\nd,3\n") == 3);
  CHECK(line_of_word("run,score\na,failed\nb,0.5\nc,2\n") == 2);
  CHECK(line_of_word("a,0.5\nb,failed\nc,2\nd,3\n") == 2);
  CHECK(line_of_word("x,y\n1,O.5\n3,0.5\n") == 2);
}

TEST_CASE("parse_columns: pandas' numbers for the columns are not values") {
  for (const std::string_view text :
       texts{"0\n0.5\n2.0\n", "0\n\"\"\n0.5\n2.0\n", ",0\n0,0.5\n1,2\n", "seed,0\n7,0.5\n8,2\n",
             "run,0\na,0.5\nb,2.0\n", "0,1\n7.5,0.5\n8,2\n", ",,0\n0,0,0.5\n0,1,2\n"}) {
    CAPTURE(std::string(text));
    CHECK(bits_of(examples::parse_columns(text, "f", true).columns.back().numbers) ==
          bits_of({0.5, 2}));
  }
  CHECK(examples::parse_columns("0\n0.5\n1\n", "f", true).rows == 3);
  check_reads({"0\n0.5\n2.0\n"}, 1, {0, 0.5, 2});
}

TEST_CASE("read_table: a file or a line beyond its limit is refused") {
  const test::scratch_folder folder;
  const std::string path = folder.with("t.csv", "1\r\n2\r\n12345\r\n4\r\n");
  CHECK(examples::detail::read_text(path, 16, 5).size() == 16);
  CHECK(message_of([&] { return examples::detail::read_text(path, 15); }) ==
        path + ": is larger than the limit of 15 bytes");
  CHECK(message_of([&] { return examples::detail::read_text(path, 16, 4); }) ==
        path + ":3: the line is longer than the limit of 4 bytes");
}

#if __has_include(<unistd.h>)
TEST_CASE("read_table: reads a pipe" * doctest::skip(!std::filesystem::exists("/dev/fd"))) {
  std::array<int, 2> ends{};
  REQUIRE(pipe(ends.data()) == 0);
  REQUIRE(write(ends[1], "1 2\n", 4) == 4);
  close(ends[1]);
  const examples::table table = examples::read_table("/dev/fd/" + std::to_string(ends[0]));
  close(ends[0]);
  CHECK(bits_of(table.values) == bits_of({1, 2}));
}
#endif

TEST_CASE_FIXTURE(comma_locale, "read_table: the locale changes neither numbers nor messages") {
  std::ostringstream proof;
  proof << 1234.5;
  REQUIRE(proof.str() == "1.234,5");
  check_reads({"1.234,2.5\n", "1,234;2,5\n"}, 2, {1.234, 2.5});
  check_refuses({std::string(1233, '\n') + "1e999"}, "f:1234: ");
}

TEST_CASE_FIXTURE(comma_locale, "read_table: random tables in random dialects keep their bits") {
  engine random(1);
  for (int i = 0; i < 3000; ++i) {
    const sample file = random_sample(random);
    check_reads({file.text}, file.columns, file.values);
  }
}

TEST_CASE("read_table: a mutated file gives a whole table or an input_error") {
  engine random(2);
  for (int i = 0; i < 10'000 / test::thrift; ++i) {
    std::string text = random_sample(random).text;
    for (std::uint64_t count = 1 + (random() % 4); count > 0; --count) mutate(text, random);
    CAPTURE(text);
    // Without a string's spare capacity, a sanitizer sees any read past the end.
    const std::vector<char> bytes(text.begin(), text.end());
    try {
      const examples::table table = examples::parse_table({bytes.data(), bytes.size()}, "f");
      CHECK_FALSE(table.values.empty());
      CHECK(table.values.size() == table.rows * table.columns);
    } catch (const examples::input_error& error) {
      CHECK(std::string_view(error.what()).starts_with("f:"));
    }
  }
}

}  // namespace examples_read_table_test
