// The round after one that has failed. It finds the error that all ranks raise.
#pragma once

#include <array>
#include <charconv>
#include <cstddef>
#include <cstdio>
#include <iterator>
#include <string_view>

#include <samebits/core/number.hpp>
#include <samebits/detail/mpi/fault.hpp>
#include <samebits/detail/mpi/round.hpp>
#include <samebits/detail/mpi/signature.hpp>

namespace samebits::SAMEBITS_DETAIL {

/// What some ranks know. The facts are those of the first of them.
struct finding {
  /// In place of a fault's rank. A rank's own fault goes first, as it may leave a signature short.
  static constexpr int no_fault = highest<int>;
  static constexpr int disagreement = no_fault - 1;

  int rank;
  std::array<std::array<char, 32>, std::size(signature_fields)> facts{};
  fault cause{no_fault, false, {"samebits::mpi: the ranks are out of step"}};

  static finding of(int rank, const call_signature& signature, const fault_log& log) noexcept {
    finding own{rank};
    for (std::size_t k = 0; k < own.facts.size(); ++k) {
      const fact& given = signature.*signature_fields[k].which;
      char* const end = own.facts[k].data() + own.facts[k].size() - 1;
      char* const rest = own.facts[k].data() + std::string_view{given.words}.copy(
                                                   own.facts[k].data(), own.facts[k].size() - 1);
      if (given.base != 0) std::to_chars(rest, end, given.value, given.base);
    }
    own.cause = log.cause().value_or(own.cause);
    return own;
  }

  static bool join(finding& ours, const finding& theirs) noexcept {
    if (ours.cause.rank == no_fault) ours.compare(theirs);
    if (theirs.cause.rank < ours.cause.rank) ours.cause = theirs.cause;
    return true;
  }

 private:
  void compare(const finding& other) noexcept {
    for (std::size_t k = 0; k < facts.size(); ++k) {
      if (facts[k] == other.facts[k]) continue;
      cause = {disagreement, true, {}};
      static_cast<void>(
          std::snprintf(cause.message.data(), cause.message.size(),
                        "samebits::%s: the ranks disagree on %s: rank %d has %s but rank %d has %s",
                        facts[0].data(), signature_fields[k].name, rank, facts[k].data(),
                        other.rank, other.facts[k].data()));
      return;
    }
  }
};

struct inquiry {
  inquiry(const route& way, const char* call, int rank, const call_signature& signature,
          const fault_log& failed) noexcept
      : own(finding::of(rank, signature, failed)),
        work(way, own, finding::join, {}, {}),
        log(call, rank) {}

  finding own;
  value_work<finding, decltype(&finding::join), as_it_is, as_it_is> work;
  fault_log log;  // in which nothing fails
};

}  // namespace samebits::SAMEBITS_DETAIL
