"""The examples in C and Fortran, and the Fortran module's own test program."""
import json

import numpy as np
import pytest

from conftest import BUILD

fortran = pytest.mark.skipif(not (BUILD / "tests/fortran_test").exists(), reason="built without Fortran")


def expected_cells():
    ids = np.arange(1200)
    mass = 1 + ids % 2
    velocity = np.stack([ids % 3, np.ones(1200), -np.ones(1200)], axis=1)
    for step in (1, 2, 3):
        position = np.stack([ids % 4, ids % 5, ids % 7], axis=1) + 0.25 * step * velocity
        cells = position[:, 0] // 2
        for cell in np.unique(cells):
            own = cells == cell
            energy = (mass * (velocity ** 2).sum(axis=1) / 2)[own].sum()
            yield [step, cell, mass[own].sum(), energy, *np.average(position[own], 0, mass[own])]


@pytest.mark.parametrize("ranks", [None, 4])
@pytest.mark.parametrize("language", ["c", pytest.param("fortran", marks=fortran)])
def test_the_examples(built, language, ranks):
    result = built(f"examples/in_situ_{language}")(ranks=ranks)
    assert result.status == 0, result.stderr
    np.testing.assert_allclose(np.loadtxt(result.stdout.splitlines()), list(expected_cells()), 0, 1e-4)


@fortran
@pytest.mark.parametrize("ranks", [1, 3])
def test_the_module(built, ranks):
    result = built("tests/fortran_test")(ranks=ranks)
    assert result.status == 0 and result.stdout.endswith(" checks passed\n"), result.stderr


@fortran
@pytest.mark.parametrize("failure, message", [("everywhere", '"w"'), ("alone", "rank 1: the table was")])
def test_a_failure_without_a_status_ends_every_rank(built, failure, message):
    result = built("tests/fortran_test")(failure, ranks=4)
    printed = [line for line in result.stderr.splitlines() if line.startswith("fanin: ")]
    assert result.status != 0 and "It went on" not in result.stdout
    assert len(printed) == 1 and message in printed[0], result.stderr


@fortran
def test_time_steps_do_not_grow_memory(built):
    """A leak of one allocation a step, of malloc's least 32 bytes, would pass the limit."""
    steps = 10_000
    ours, by_hand = (json.loads(built("bench/in_situ")(how, steps, 20, 5).stdout)
                     for how in ("sorted", "allreduce"))
    assert ours["answer"] == by_hand["answer"] > 0
    assert ours["grown"] < 16 * steps
