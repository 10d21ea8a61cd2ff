import runpy
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from children import forked, python

import samebits
from samebits.torch import RefusedOperator, _switch, disable, enable, is_enabled

REFUSED = "aten::special_airy_ai"


def is_refused():
    try:
        torch.special.airy_ai(torch.ones(4))
    except RefusedOperator:
        return True
    return False


def test_blocks_nest_and_bring_back_the_state_before_them():
    with enable():
        with enable(allow=[REFUSED]):
            assert not is_refused()
            with enable():
                assert not is_refused()
                disable()
                assert not is_enabled()
            with enable(allow=[]):
                assert is_refused()
            assert is_enabled() and not is_refused()
        assert is_refused()
    assert not is_enabled() and not is_refused()


def test_one_disable_undoes_any_number_of_enables():
    code = torch.optim.lr_scheduler.CosineAnnealingLR.get_lr.__code__
    enable()
    enable()
    assert is_refused()
    disable()
    disable()
    assert not is_refused()
    assert torch.optim.lr_scheduler.CosineAnnealingLR.get_lr.__code__ is code


def test_a_failure_leaves_the_state_before_it(tmp_path, monkeypatch):
    with enable():
        with pytest.raises(OSError, match="missing"):
            enable(allow=[REFUSED], trace=tmp_path / "missing" / "run.trace")
        assert is_enabled() and is_refused()
    monkeypatch.setattr(_switch, "run_first_in_spawned", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        enable()
    assert not is_enabled() and not is_refused() and torch.backends.mkldnn.enabled


def test_a_pytorch_that_lacks_a_name_is_not_half_covered(monkeypatch):
    monkeypatch.delattr(torch.backends.mha, "get_fastpath_enabled")
    with pytest.raises(ImportError, match=r"cannot work with PyTorch .*get_fastpath_enabled"):
        enable()
    assert not is_enabled() and not is_refused()


def test_subnormals_are_not_flushed():
    tiny = torch.ones(1, dtype=torch.int32).view(torch.float32)
    is_supported = torch.set_flush_denormal(True)
    try:
        with enable():
            assert not torch.set_flush_denormal(True) and tiny > 0
        assert (tiny > 0) != is_supported
    finally:
        torch.set_flush_denormal(False)


def test_frozen_flags_do_not_matter(monkeypatch):
    monkeypatch.setitem(vars(torch.backends.m), "__allow_nonbracketed_mutation_flag", True)
    torch.backends.disable_global_flags()
    with enable():
        assert not torch.backends.mkldnn.enabled
    assert torch.backends.mkldnn.enabled


@pytest.mark.filterwarnings("ignore:TF32")
def test_a_program_cannot_turn_other_back_ends_on(monkeypatch):
    monkeypatch.setitem(vars(torch.backends.m), "__allow_nonbracketed_mutation_flag", True)
    with enable():
        torch.manual_seed(0)
        lstm = torch.nn.LSTM(8, 8)
        encoder = torch.nn.TransformerEncoderLayer(8, 2, 16, batch_first=True).eval()
        x = torch.randn(3, 5, 8)
        with torch.no_grad():
            expected = encoder(lstm(x)[0])
            torch.backends.mkldnn.enabled = True
            torch.backends.mha.set_fastpath_enabled(True)
            with torch.backends.mkldnn.flags(enabled=True):
                assert not torch.backends.mkldnn.enabled
                assert torch.equal(encoder(lstm(x)[0]), expected)
        torch.backends.mha.set_fastpath_enabled(False)
    assert torch.backends.mkldnn.enabled and torch.backends.mha.get_fastpath_enabled()


def test_opt_einsum_has_no_say(monkeypatch):
    monkeypatch.setattr(torch.backends.opt_einsum, "is_available", lambda: True)
    monkeypatch.setattr(torch.backends.opt_einsum, "get_opt_einsum", pytest.fail)
    monkeypatch.setitem(vars(torch.backends.opt_einsum), "enabled", True)
    x = torch.ones(2, 2)
    with enable():
        assert torch.einsum("ij,jk,kl", x, x, x).tolist() == [[4, 4], [4, 4]]


def product_digest(threads):
    torch.set_num_threads(threads)
    x = torch.from_numpy(samebits.Rng(1).uniform((300, 300), -1, 1))
    return samebits.digest((x @ x).exp().numpy())


def test_threads_work_after_a_fork_and_from_several_threads(enabled):
    before = torch.get_num_threads()
    try:
        expected = product_digest(2)
        assert forked(product_digest, 1, 3) == [expected] * 2
        together = threading.Barrier(3, timeout=60)
        with ThreadPoolExecutor(3, initializer=together.wait) as pool:
            assert set(pool.map(product_digest, [2] * 6)) == {expected}
            assert pool.submit(is_refused).result()
    finally:
        torch.set_num_threads(before)


def test_without_pytorch_the_error_says_so():
    run = python("-c", "import sys; sys.modules['torch'] = None; import samebits.torch")
    assert "ModuleNotFoundError: samebits.torch needs PyTorch" in run.stderr


SCRIPT = """
import atexit, pickle, sys
import torch
import samebits.torch
from torch.utils.data import DataLoader

AT_IMPORT = samebits.torch.is_enabled()

def state():
    torch.special.airy_ai(torch.ones(4) + 1)
    return AT_IMPORT and samebits.torch.is_enabled()

def rank(index):
    assert state()

class Data:
    def __len__(self): return 1
    def __getitem__(self, index): return state()

if __name__ == "__main__":
    print(sys.argv, sys.path[0], __file__, __spec__, sep="\\n")
    for method in ("fork", "forkserver"):
        print(*DataLoader(Data(), None, num_workers=1, multiprocessing_context=method))
    torch.multiprocessing.spawn(rank)
    atexit.register(lambda: print(pickle.loads(pickle.dumps(Data()))[0]))
    sys.exit(7)
"""


def test_the_command_runs_a_script_and_covers_its_children(tmp_path):
    script = tmp_path / "folder" / "train.py"
    script.parent.mkdir()
    script.write_text(SCRIPT)
    argv = ["folder/train.py", "--trace", "-m", "--", "-h"]
    run = python("-m", "samebits.torch", "--allow", REFUSED, "--trace", "t", *argv, cwd=tmp_path)
    assert (run.returncode, run.stderr) == (7, "")
    assert run.stdout.splitlines() == [*map(str, (argv, script.parent, script, None, *[True] * 3))]
    traces = sorted(tmp_path.glob("t*"))
    assert [each.name for each in traces] == ["t", "t.process1", "t.process2", "t.process3"]
    for each in traces:
        text = each.read_text()
        assert "aten::add" in text and text.splitlines()[-1].startswith("end")


def run_command(argv):
    sys.argv[1:] = argv
    try:
        runpy.run_module("samebits.torch", run_name="__main__")
    except SystemExit as end:
        return end.code


def test_the_command_runs_modules_and_folders_and_rejects_the_rest(tmp_path, monkeypatch, capfd):
    (tmp_path / "job").mkdir()
    (tmp_path / "job" / "__main__.py").write_text(
        "import sys, samebits.torch\n"
        "sys.exit((sys.argv, __name__, __package__, samebits.torch.is_enabled()))"
    )
    monkeypatch.syspath_prepend(tmp_path)
    folder = str(tmp_path / "job")
    assert forked(run_command, ["-m", "job", "-m"], [folder, "x"]) == [
        ([f"{folder}/__main__.py", "-m"], "__main__", "job", True),
        ([folder, "x"], "__main__", "", True),
    ]
    assert forked(run_command, [], ["missing.py"], ["-m", "torch.distributed.run"]) == [2, 2, 2]
    errors = capfd.readouterr().err
    assert "no file 'missing.py'" in errors and "use torchrun" in errors
