"""NumPy opens the files that the tests hold the writer to, byte for byte.

Argument: their folder.
"""

import sys
import zipfile

import numpy as np

folder = sys.argv[1]
for name in "samebits_kinds.npz", "checkpoint_version1.npz":
    assert zipfile.ZipFile(f"{folder}/{name}").testzip() is None

ours, theirs = np.load(f"{folder}/samebits_kinds.npz"), np.load(f"{folder}/numpy_plain.npz")
assert sorted(ours) == sorted(theirs)
for name, array in theirs.items():
    expected = array.astype(array.dtype.newbyteorder("<"))
    assert (ours[name].dtype, ours[name].shape) == (expected.dtype, expected.shape), name
    assert ours[name].tobytes() == expected.tobytes(), name

run = np.load(f"{folder}/checkpoint_version1.npz")
assert run["samebits_checkpoint_version"] == 1
assert (run["optimizer/kind"], run["optimizer/steps"], run["note"]) == ("adam", 5, "é" * 5)
assert [run[f"pipeline/{name}"] for name in ("seed", "epoch", "position")] == [7, 1, 3]

# Adam again, on the gradients that checkpoint_test.cpp makes of the history.
weight, first, second = np.zeros((3, 6))
for step, sample in enumerate(run["history"], 1):
    gradient = sample - np.arange(6.0)
    first = 0.9 * first + 0.1 * gradient
    second = 0.999 * second + 0.001 * gradient**2
    weight -= 0.5**step * first / (1 - 0.9**step) / (np.sqrt(second / (1 - 0.999**step)) + 1e-8)
for name, expected in {
    "model/dense.weight": weight,
    "optimizer/state/dense.weight.first_moment": first,
    "optimizer/state/dense.weight.second_moment": second,
}.items():
    assert run[name].dtype == "float32"
    np.testing.assert_allclose(run[name], expected.reshape(3, 2), atol=1e-6)
