"""Writes the numpy_* files in this folder with NumPy itself. npz_test.cpp has the same formulas."""

import io
import zipfile

import numpy as np


class Pipe(io.RawIOBase):
    """A file that cannot seek, so that each member's sizes follow its data."""

    def __init__(self, file):
        self.write = file.write


ramp = np.arange(24).reshape(2, 3, 4)
kinds = {
    name: (ramp - 5).astype(name)
    for name in [
        "int8",
        "int16",
        "int32",
        "int64",
        "uint8",
        "uint16",
        "uint32",
        "uint64",
        "float16",
        "float32",
        "float64",
    ]
}
kinds |= {
    "bool": ramp % 3 == 0,
    "complex64": np.array([1 + 2j, 3 + 4j], ">c8"),
    "big_endian": (ramp - 5).astype(">f8"),
    "fortran": np.asfortranarray((ramp - 5).astype(">i2")),
    "scalar": np.float32(1.5),
    "empty": np.zeros((3, 0, 2), "float32"),
    "odd_floats": np.array([0x7FA00001, 0x80000000, 1], "uint32").view("float32"),
    "bytes": np.array(b"abc", "S5"),
    "gewicht/é\t重😀": np.array("é重😀", ">U4"),
}
np.savez("numpy_plain.npz", **kinds)
np.savez_compressed("numpy_compressed.npz", **kinds)
with open("numpy_piped.npz", "wb") as file:
    np.savez_compressed(Pipe(file), ramp.astype("int32") - 5)
np.savez("numpy_nothing.npz")
np.savez("numpy_objects.npz", settings={"rate": 1})
np.save("numpy_structured.npy", np.zeros(2, [("x", "f4")]))
np.save("numpy_dates.npy", np.zeros(2, "datetime64[s]"))
for version in 1, 2, 3:
    with open(f"numpy_version{version}.npy", "wb") as file:
        np.lib.format.write_array(file, kinds["float32"], (version, 0))

# Rare bytes get the longest codes, and the second half repeats the first from far away.
state, skewed = 1, []
for _ in range(15000):
    state = (state * 6364136223846793005 + 1442695040888963407) % 2**64
    skewed.append((state >> 32).bit_length() * 7)
with zipfile.ZipFile("numpy_blocks.npz", "w", zipfile.ZIP_DEFLATED) as archive:
    for name, array, level in ("skewed", np.array(skewed * 2, "uint8"), 9), ("stored", ramp, 0):
        saved = io.BytesIO()
        np.save(saved, array)
        archive.writestr(name + ".npy", saved.getvalue(), compresslevel=level)
    archive.comment = b"NumPy " + np.__version__.encode()

# A model of test/checkpoint/checkpoint_test.cpp, as someone would export it.
np.savez(
    "numpy_weights.npz",
    **{
        "dense.weight": np.asfortranarray(np.arange(6.0).reshape(3, 2) / 10),
        "dense.bias": np.array([1, 2, 3], "float16"),
    },
)
