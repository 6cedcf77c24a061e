"""Writes a seeded random network in Leela Zero's format, for tests and benchmarks.

The scales keep every layer's output near 1 at any depth, so the policy is peaked and the win rate
is far from 0 and 1. A flat policy or a saturated win rate would hide a reader's mistakes.
"""

import argparse
import math
import random
from collections.abc import Iterable, Iterator
from pathlib import Path

PLANES = 18
POINTS = 19 * 19
VALUE_HIDDEN_LENGTH = 256
POLICY_GAIN = 7.0  # the best move gets from a few percent to most of the policy
VALUE_GAIN = 1.0


def _line(values: Iterable[float]) -> str:
    return " ".join(f"{value:.5g}" for value in values)


def _normal(rng: random.Random, count: int, deviation: float, mean: float = 0) -> str:
    return _line(rng.gauss(mean, deviation) for _ in range(count))


def _matrix(rng: random.Random, inputs: int, outputs: int, gain: float) -> str:
    """Each row sums to zero, or the inputs' common mean would drown what the position adds."""
    values: list[float] = []
    for _ in range(outputs):
        row = [rng.gauss(0, gain / math.sqrt(inputs)) for _ in range(inputs)]
        mean = sum(row) / inputs
        values.extend(value - mean for value in row)
    return _line(values)


def _unit(
    rng: random.Random, inputs: int, outputs: int, gain: float, bias: float = 0
) -> Iterator[str]:
    """A convolution's weights and bias, then its normalisation's mean and variance."""
    yield _matrix(rng, inputs, outputs, gain)
    yield _normal(rng, outputs, 0.1, bias)
    yield _normal(rng, outputs, 0.1)
    yield _line(rng.uniform(0.7, 1.4) for _ in range(outputs))


def _dense(rng: random.Random, inputs: int, outputs: int, gain: float) -> Iterator[str]:
    yield _matrix(rng, inputs, outputs, gain)
    yield _normal(rng, outputs, 0.1)


def _lines(rng: random.Random, blocks: int, channels: int) -> Iterator[str]:
    yield from _unit(rng, 9 * PLANES, channels, 3)
    for _ in range(blocks):
        yield from _unit(rng, 9 * channels, channels, math.sqrt(2))
        yield from _unit(rng, 9 * channels, channels, 1 / math.sqrt(blocks))
    # The heads have so few channels that, without a bias, all could be dead.
    yield from _unit(rng, channels, 2, 1, bias=0.7)
    yield from _dense(rng, 2 * POINTS, POINTS + 1, POLICY_GAIN)
    yield from _unit(rng, channels, 1, 1, bias=0.7)
    yield from _dense(rng, POINTS, VALUE_HIDDEN_LENGTH, math.sqrt(2))
    yield from _dense(rng, VALUE_HIDDEN_LENGTH, 1, VALUE_GAIN)


def write_weights(path: Path, blocks: int, channels: int, seed: int, version: int = 1) -> None:
    lines = [str(version), *_lines(random.Random(seed), blocks, channels)]
    path.write_text("\n".join(lines) + "\n", encoding="ascii")


def positive(text: str) -> int:
    """An argparse type."""
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of at least 1")
    return int(text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--blocks", type=positive, default=6)
    parser.add_argument("--channels", type=positive, default=128)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--version", type=int, choices=(1, 2), default=1, help="of the format")
    parser.add_argument("-o", "--output", type=Path, required=True)
    args = parser.parse_args()
    try:
        write_weights(args.output, args.blocks, args.channels, args.seed, args.version)
    except OSError as error:
        parser.exit(1, f"cannot write {args.output}: {error.strerror}\n")


if __name__ == "__main__":
    main()
