"""Lets the extension take host tensors for CUDA ones, under `test/ptxsim/run --sync`.

The extension learns a tensor's memory, device and stream from DLPack's exchange API. This one
answers as PyTorch's does, but names a GPU, and page-locks the storage so that kernels reach it. So
the adapters and the extension run as they are shipped, on a PyTorch without CUDA.
"""

import bisect
import contextlib
import ctypes
import functools
from ctypes import POINTER, PYFUNCTYPE, c_int, c_int32, c_size_t, c_void_p, py_object
from types import ModuleType
from unittest import mock

import torch

from samebits import _core

CPU, CUDA = 1, 2
CAPSULE = b"dlpack_exchange_api"


class TensorHead(ctypes.Structure):
    _fields_ = (("data", c_void_p), ("device_type", c_int32), ("device_id", c_int32))


Describe = PYFUNCTYPE(c_int, py_object, POINTER(TensorHead))
CurrentStream = PYFUNCTYPE(c_int, c_int32, c_int32, POINTER(c_void_p))


class Exchange(ctypes.Structure):
    _fields_ = (("head", c_void_p * 5), ("describe", Describe), ("current_stream", CurrentStream))


_pointer_in = PYFUNCTYPE(c_void_p, py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)
_capsule_of = PYFUNCTYPE(py_object, c_void_p, ctypes.c_char_p, c_void_p)(
    ("PyCapsule_New", ctypes.pythonapi)
)
_pytorch = Exchange.from_address(_pointer_in(torch.Tensor.__dlpack_c_exchange_api__, CAPSULE))


def runtime(function, *args):
    status = getattr(ctypes.CDLL(None), function)(*args)
    assert status == 0, f"{function} gave {status}"


class Gpu:
    calls = 0  # of the library, on the device

    def __init__(self):
        self.stream = c_void_p()
        runtime("cudaStreamCreate", ctypes.byref(self.stream))
        self._elsewhere = {}
        self._locked = []  # sorted ranges

    def place(self, x, device_type, device_id=0):
        """Shows `x` on another device than the first GPU."""
        self._elsewhere[id(x)] = (x, device_type, device_id)
        return x

    def describe(self, x, out):
        status = _pytorch.describe(x, out)
        _, out[0].device_type, out[0].device_id = self._elsewhere.get(id(x), (x, CUDA, 0))
        storage = x.untyped_storage()
        if status == 0 and out[0].device_type == CUDA and storage.nbytes():
            self._lock(storage.data_ptr(), storage.data_ptr() + storage.nbytes())
        return status

    def current_stream(self, _device_type, _device_id, out):
        Gpu.calls += 1
        out[0] = self.stream
        return 0

    def _lock(self, start, end):
        """Any other range that overlaps this one belongs to a storage that is gone."""
        first = bisect.bisect(self._locked, start, key=lambda locked: locked[1])
        last = bisect.bisect_left(self._locked, end, key=lambda locked: locked[0])
        if self._locked[first:last] != [(start, end)]:
            self.unlock(slice(first, last))
            runtime("cudaHostRegister", c_void_p(start), c_size_t(end - start), 0)
            self._locked.insert(first, (start, end))

    def unlock(self, which):
        for start, _ in self._locked[which]:
            runtime("cudaHostUnregister", c_void_p(start))
        del self._locked[which]


def watch_bindings():
    """The bindings that have not run on the device. Call it before importing the adapters."""
    unused = set()

    def watched(name, function):
        @functools.wraps(function)
        def call(*args, **kwargs):
            before = Gpu.calls
            result = function(*args, **kwargs)
            if Gpu.calls != before:
                unused.discard(name)
            return result

        unused.add(name)
        return call

    for part, module in vars(_core).items():
        for name, function in vars(module).items() if isinstance(module, ModuleType) else ():
            overloads = [each[0] for each in getattr(function, "__nb_signature__", ())]
            if len(set(overloads)) < len(overloads):  # both compilers have built it
                setattr(module, name, watched(f"{part}.{name}", function))
    return unused


@contextlib.contextmanager
def simulated_gpu():
    from samebits.torch._attach import attach

    gpu = Gpu()
    exchange = Exchange(_pytorch.head, Describe(gpu.describe), CurrentStream(gpu.current_stream))
    capsule = _capsule_of(ctypes.addressof(exchange), CAPSULE, None)
    with mock.patch.object(torch.Tensor, "__dlpack_c_exchange_api__", capsule):
        attach()
    try:
        yield gpu
    finally:
        attach()
        gpu.unlock(slice(None))
        runtime("cudaStreamDestroy", gpu.stream)
