// Two programs in one, so that a compiler builds the kernels that they share once. Without
// arguments it checks the golden answers, and with any it is train_lstm.
// NOLINTBEGIN(bugprone-suspicious-include)
#define main check_golden_answers
#include "golden/main.cpp"
#undef main
#define main run_train_lstm
#include "train_lstm.cpp"
#undef main
// NOLINTEND(bugprone-suspicious-include)

int main(int argc, char** argv) {
  return argc == 1 ? check_golden_answers() : run_train_lstm(argc, argv);
}
