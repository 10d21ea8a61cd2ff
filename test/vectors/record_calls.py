#!/usr/bin/env python3
"""Records calls of a real framework, for the tests in test/compat to replay.

    record_calls.py tensorflow|jax|numpy|python|pytorch [ROUNDS] > FRAMEWORK_calls.txt

ROUNDS adds that many sessions with random seeds, sizes and bounds, for a check that is not kept.
"""

import random
import sys

import numpy as np

TYPES = {
    "f32": np.float32,
    "f64": np.float64,
    "i32": np.int32,
    "i64": np.int64,
    "u32": np.uint32,
    "u64": np.uint64,
}
dice = random.Random(1)


def emit(*fields, result=None, listed=4):
    if result is not None:
        array = np.asarray(result).ravel()
        values = array.view(f"u{array.itemsize}").tolist()
        digest = 0xCBF29CE484222325
        for byte in np.array(values, "<u8").tobytes():
            digest = (digest ^ byte) * 0x100000001B3 % 2**64
        shown = values if len(values) <= listed else values[: listed // 2] + values[-listed // 2 :]
        fields += (len(values), f"{digest:x}", len(shown), *(f"{v:x}" for v in shown))
    print(*fields)


def any_size():
    return dice.randrange(2 ** dice.randrange(1, 14))


def any_seed():
    return dice.choice([1, -1]) * dice.getrandbits(dice.choice([1, 8, 31, 32, 33, 63]))


def any_span(bits):
    """Signed bounds, whose distance is as likely to be small as large."""
    size = max(1, dice.getrandbits(dice.randrange(1, bits + 1)))
    low = dice.randrange(-(2 ** (bits - 1)), 2 ** (bits - 1) - size)
    return low, low + size


def any_interval():
    low = dice.uniform(-100, 100)
    return low, low + dice.uniform(0, 200)


def record_tensorflow(rounds):
    import tensorflow as tf

    def draw(source, op, name, n, a, b):
        """`source` is a stateless seed, a Generator, an op seed or None."""
        kind = TYPES[name]
        x = np.arange(n, dtype=kind) - kind(3)
        if op == "shuffle":
            return tf.random.shuffle(x, seed=source)
        if isinstance(source, tf.random.Generator):
            if op == "dropout":
                return tf.nn.experimental.general_dropout(x, a, source.uniform)
            return (
                source.uniform_full_int([n], kind)
                if op == "bits"
                else getattr(source, op)([n], a, b, kind)
            )
        if isinstance(source, tf.Tensor):
            if op == "dropout":
                return tf.nn.experimental.stateless_dropout(x, a, source)
            if op == "bits":
                return tf.random.stateless_uniform([n], source, None, None, kind)
            return getattr(tf.random, "stateless_" + op)([n], source, a, b, kind)
        if op == "dropout":
            return tf.nn.dropout(x, a, seed=source)
        return getattr(tf.random, op)([n], a, b, kind, seed=source)

    def show(seed, op, name, n, a, b, result):
        emit(
            op,
            name,
            "none" if seed is None else seed,
            a,
            b,
            result=result,
            listed=n if rounds and "normal" in op else 4,
        )

    def run(source, *call):
        show(source if isinstance(source, int) else None, *call, draw(source, *call))

    def stateless(*seed):
        emit("stateless", *seed)
        return tf.constant(seed, tf.int64)

    def generator(*state):
        emit("from_state", *state)
        return tf.random.Generator.from_state(state, "philox")

    def set_seed(seed):
        emit("set_seed", "none" if seed is None else seed)
        tf.random.set_seed(seed)

    def dataset(seed, n, buffer):
        shuffled = tf.data.Dataset.range(n).shuffle(buffer, seed=seed).batch(n)
        emit(
            "dataset",
            "none" if seed is None else seed,
            buffer,
            result=[next(iter(shuffled)) for _ in range(3)],
        )

    def function(seed, calls):
        emit("function", seed)
        tf.random.set_seed(seed)
        for call, result in zip(
            calls, tf.function(lambda: [draw(*c) for c in calls], autograph=False)(), strict=True
        ):
            show(*call, result)

    def any_call(extra):
        op = dice.choice(["uniform", "uniform", "normal", "truncated_normal", "dropout", extra])
        name = dice.choice(["f32", "f64"])
        if op in ("bits", "shuffle") or (op == "uniform" and dice.random() < 0.5):
            name = dice.choice(["i32", "i64"])
            return (op, name, any_size(), *any_span(int(name[1:])))
        bounds = {"uniform": any_interval(), "dropout": (dice.choice([0, dice.random()]), 0)}
        return (op, name, any_size(), *bounds.get(op, (0, 1)))

    calls = [
        ("uniform", "f32", 1031, -0.3, 0.7),
        ("uniform", "f64", 1031, -0.3, 1e3),
        ("uniform", "i32", 1031, -(2**31), 2**31 - 1),
        ("uniform", "i64", 1031, -(2**63), 2**62),
        ("dropout", "f32", 1031, 0.3, 0),
        ("dropout", "f64", 1031, 0, 0),
        ("dropout", "f64", 1031, 0.7, 0),
        ("normal", "f32", 1031, 10, 0.02),
        ("truncated_normal", "f64", 1031, -5, 0.3),
        ("truncated_normal", "f32", 1031, 0, 1),
    ]
    for start in (lambda: stateless(-(2**63), 2**63 - 1), lambda: generator(-70, -1, 5)):
        source = start()
        for call in [*calls, ("bits", "i64", 9, 0, 0)]:
            run(source, *call)
    source = generator(2**32 - 5000, 0, -(2**40))
    run(source, *calls[-1])
    set_seed(-(2**40) - 1)
    for call in calls:
        run(None, *call)
    for call in [
        calls[0],
        calls[1],
        calls[4],
        calls[2],
        calls[0],
        ("shuffle", "i32", 1031, 0, 0),
        ("shuffle", "i64", 9, 0, 0),
        ("shuffle", "i32", 1, 0, 0),
        ("shuffle", "i32", 9, 0, 0),
    ]:
        run(-7, *call)
    dataset(None, 2100, 100)
    dataset(2**31, 9, 1)
    run(None, *calls[0])
    set_seed(2**31 - 1)
    run(-(2**31 - 1), *calls[0])
    # The first op seed that this global seed makes up, given by hand, shares that call's counter.
    set_seed(3)
    run(None, *calls[0])
    run(random.Random(3).randint(0, 2**31 - 1), *calls[0])
    function(
        -9,
        [
            (None, *calls[0]),
            (4, *calls[0]),
            (4, *calls[0]),
            (None, *calls[5]),
            (None, "shuffle", "i32", 9, 0, 0),
            (None, *calls[1]),
        ],
    )
    for _ in range(rounds):
        for start in (
            lambda: stateless(any_seed(), any_seed()),
            lambda: generator(any_seed(), any_seed(), any_seed()),
        ):
            source = start()
            for _ in range(5):
                run(source, *any_call("bits"))
        set_seed(any_seed())
        seeds = [None, any_seed(), any_seed()]
        for _ in range(20):
            run(dice.choice(seeds), *any_call("shuffle"))
        dataset(dice.choice(seeds), any_size() + 1, any_size() + 1)
    return tf.__version__


def record_jax(rounds):
    import jax

    def session(part, x64, seed, size, bounds, p):
        jax.config.update("jax_threefry_partitionable", bool(part))
        jax.config.update("jax_enable_x64", bool(x64))
        emit("key", part, x64, seed)
        key = jax.random.key(seed)
        emit("fold_in", 2**32 - 1)
        key = jax.random.fold_in(key, 2**32 - 1)
        emit("subkey", 7, 3)
        key = jax.random.split(key, 7)[3]
        for bits in (32, 64)[: 1 + x64]:
            kind = TYPES[f"f{bits}"]
            emit(f"bits_u{bits}", result=jax.random.bits(key, (size,), f"uint{bits}"))
            emit(
                f"uniform_f{bits}", *bounds, result=jax.random.uniform(key, (size,), kind, *bounds)
            )
            emit(
                f"normal_f{bits}",
                result=jax.random.normal(key, (size,), kind),
                listed=size if rounds else 4,
            )
        emit("bernoulli_f32", p, result=jax.random.bernoulli(key, np.float32(p), (size,)))
        emit("bernoulli_f64", p, result=jax.random.bernoulli(key, p, (size,)))
        return key

    for part in (0, 1):
        for x64 in (0, 1):
            key = session(part, x64, -(2**40) - 3, 20001, (-0.3, 0.9), 0.1)
        for n in (1, 1625, 1626):
            emit("permutation", result=jax.random.permutation(key, n))
    if rounds:
        for n in (2642245, 2642246):
            emit("permutation", result=jax.random.permutation(key, n))
    for i in range(rounds):
        size = dice.choice([1, 2, 63, 2047, 8192, 50001])
        session(i % 2, i // 2 % 2, any_seed(), size, any_interval(), dice.random())
    return jax.__version__


def record_numpy(rounds):
    def run(g, op, n, low=0, high=0):
        call, _, name = op.partition("_")
        if call in ("integers", "randint"):
            emit(op, low, high, result=getattr(g, call)(low, high, n, TYPES[name]))
        elif call == "raw":
            emit(op, result=g.bit_generator.random_raw(n))
        else:
            emit(op, result=getattr(g, call)(n, *([TYPES[name]] if name else [])))

    def philox(key, counter):
        emit("philox", *key, *counter)
        return np.random.Generator(
            np.random.Philox(key=np.array(key, np.uint64), counter=np.array(counter, np.uint64))
        )

    def legacy(seed):
        emit("random_state", seed)
        return np.random.RandomState(seed)

    spans = [
        ("i32", -(2**31), 2**31),
        ("i32", -(2**31), 1),
        ("i64", 7, 8),
        ("i64", -1, 2**32),
        ("i64", -(2**63), 2**63),
        ("i64", -(2**63), 1),
        ("i64", 0, 2**32 - 1),
    ]
    g = philox([2**64 - 1, 3], [2**64 - 90, 2**64 - 1, 2**64 - 1, 2**64 - 1])
    for op, n in [
        ("random_f32", 1031),
        ("random_f64", 3),
        ("random_f32", 0),
        ("random_f32", 2),
        ("raw", 2),
        ("permutation", 1031),
        ("random_f32", 1),
    ]:
        run(g, op, n)
    for name, *span in spans:
        run(g, "integers_" + name, 2051, *span)
    g = legacy(2**32 - 1)
    for name, *span in spans:
        run(g, "randint_" + name, 701, *span)
    run(g, "random", 1031)
    run(g, "permutation", 1031)
    for entropy in ([], [0, 2**40, 3], [1, 2, 3, 4, 5, 6]):
        grandchild = np.random.SeedSequence(entropy).spawn(3)[2].spawn(2)[1]
        emit("grandchild", len(entropy), *entropy, result=grandchild.generate_state(5, np.uint64))
    for _ in range(rounds):
        g = philox([dice.getrandbits(64), abs(any_seed())], [any_seed() % 2**64 for _ in range(4)])
        for _ in range(20):
            op = dice.choice(
                ["random_f32", "random_f64", "raw", "permutation", "integers_i32", "integers_i64"]
            )
            run(g, op, any_size(), *any_span(32 if op.endswith("32") else 64))
        g = legacy(any_seed() % 2**32)
        for _ in range(10):
            op = dice.choice(["random", "permutation", "randint_i32", "randint_i64"])
            run(g, op, any_size(), *any_span(32 if op.endswith("32") else 64))
    return np.__version__


def record_python(rounds):
    def session(seed, n, spans, counts):
        emit("seed", seed)
        g = random.Random(seed)
        for span in spans:
            emit(
                "randrange",
                *span,
                result=np.array([g.randrange(*span) for _ in range(n)], np.int64),
            )
        for k in counts:
            emit("getrandbits", k, result=np.array([g.getrandbits(k) for _ in range(n)], np.uint64))
        emit("random", result=np.array([g.random() for _ in range(n)], np.float64))
        order = list(range(n))
        g.shuffle(order)
        emit("shuffle", result=np.array(order, np.int64))

    session(
        -(2**63),
        1031,
        [(5, 6), (0, 2**32 - 1), (-1, 2**32 - 1), (-(2**63), 2**63)],
        [0, 1, 32, 33, 64],
    )
    for seed in (0, -1, 2**32):
        session(seed, 3, [], [])
    for _ in range(rounds):
        session(any_seed(), any_size(), [any_span(64), any_span(32)], [dice.randrange(65)])
    return sys.version.split()[0]


def record_pytorch(rounds):
    import torch

    def session(seed, calls):
        emit("manual_seed", seed)
        torch.manual_seed(seed)
        for op, n in calls:
            kind = torch.float32 if op == "rand_f32" else torch.float64
            emit(
                op,
                result=(
                    torch.randperm(n) if op == "randperm" else torch.rand(n, dtype=kind)
                ).numpy(),
            )

    session(
        -(2**63) + 5,
        [
            ("rand_f32", 623),
            ("rand_f64", 1031),
            ("randperm", 0),
            ("randperm", 1),
            ("randperm", 2051),
            ("rand_f32", 2051),
        ],
    )
    for _ in range(rounds):
        session(
            any_seed(),
            [(dice.choice(["rand_f32", "rand_f64", "randperm"]), any_size()) for _ in range(9)],
        )
    return torch.__version__


if __name__ == "__main__":
    framework = sys.argv[1]
    version = globals()["record_" + framework](int(sys.argv[2]) if len(sys.argv) > 2 else 0)
    print(f"# Recorded by record_calls.py from {framework} {version}.")
