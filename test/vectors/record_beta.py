"""Prints mpmath_beta.txt: the chances of cells under beta distributions."""

import itertools
import struct

import mpmath as mp

mp.mp.dps = 30
ENDS = [1e-36, 1e-24, 1e-12, 1e-5, 0.5, 1 - 1e-4]
MIDDLE = [1e-3, 0.01, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9]


def cells(a, b):
    """The edges, and the distribution function at them."""
    if a < 1000:
        edges = ENDS if a < 0.1 else MIDDLE if a < 1 else MIDDLE[2:]
        return edges, [mp.betainc(a, b, 0, x, regularized=True) for x in edges]
    mean = mp.mpf(a) / (a + b)
    spread = mp.sqrt(mean * (1 - mean) / (a + b + 1))
    area = mp.log(mp.beta(a, b))
    edges = [float(mean + spread * z / 2) for z in range(-6, 7)]

    def density(x):
        return mp.exp((a - 1) * mp.log(x) + (b - 1) * mp.log(1 - x) - area)

    return edges, [mp.quad(density, [mean - 12 * spread, mean - 4 * spread, x]) for x in edges]


def word(value):
    return struct.pack(">d", float(value)).hex()


print(f"# mpmath {mp.__version__}, by record_beta.py.")
print("# a b, an ARRAY of edges, and an ARRAY with the chances of the cells around them, all f64.")
for a, b in [(0.001, 0.002), (0.02, 0.01), (0.5, 0.5), (0.3, 2), (2.5, 4), (1e6, 3e6)]:
    edges, below = cells(a, b)
    chances = [high - low for low, high in itertools.pairwise([0, *below, 1])]
    print(word(a), word(b), len(edges), *map(word, edges), len(chances), *map(word, chances))
