"""Prints scipy_large.txt: SciPy's results for the cases of test/audit/statistics_cases.hpp."""

import numpy as np
import scipy
from scipy import stats


def sample(size, seed, steps=0):
    x = np.uint64(seed) + np.arange(1, size + 1, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    x = (x ^ (x >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> 27)) * np.uint64(0x94D049BB133111EB)
    return (((x ^ (x >> 31)) >> 24) + np.uint64(steps << 30)) * 2.0**-40


def tost(a, b, margin):
    return max(
        stats.ttest_ind(a + margin, b, equal_var=False, alternative="greater"),
        stats.ttest_ind(a - margin, b, equal_var=False, alternative="less"),
        key=lambda result: result.pvalue,
    )


print(f"# SciPy {scipy.__version__}, by record_statistics.py. All values f64.")
print("# test size statistic:x p:x")
for size in 100, 3000, 20000:
    for steps in 0, 100:
        a, b = sample(size, 1, steps), sample(size - 7, 2)
        cells = size // 10
        counts = np.bincount((a * cells).astype(int) % cells, minlength=cells)
        for name, result in [
            ("ks2", stats.ks_2samp(a, b)),
            ("ks_uniform", stats.kstest(a, "uniform")),
            ("ks_norm", stats.kstest(a, "norm", (0.5, 0.3125))),
            ("welch", stats.ttest_ind(a, b, equal_var=False)),
            ("tost", tost(a, b, 0.125)),
            ("chisquare", stats.chisquare(counts)),
        ]:
            bits = np.array([result.statistic, result.pvalue]).view(np.uint64)
            print(name, size, *(f"{word:x}" for word in bits))
