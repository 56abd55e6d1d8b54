import re

import numpy as np
import pytest
from numeric_tables import named, numbers, refusal, write_csv, write_hdf5


def squared_distances(x, centres):
    return ((x[:, None] - centres) ** 2).sum(axis=2)


@pytest.mark.parametrize("clusters, features", [(1, 1), (3, 2), (7, 5), (12, 37)])
def test_iterates_as_lloyd_does(fanin, tmp_path, clusters, features):
    x = np.random.default_rng(1).normal(size=(4001, features)) + 1e6
    centres = x[:clusters]
    write_hdf5(tmp_path / "t.h5", named(x))
    write_csv(tmp_path / "start.csv", named(centres))
    result = fanin("kmeans", "t.h5", "--features", ",".join(named(x)), "--init", "start.csv",
                   "--tolerance", 0, "--max-iterations", 4, "--partitions", 3)
    for _ in range(4):
        nearest = squared_distances(x, centres).argmin(axis=1)
        centres = np.array([x[nearest == cluster].mean(axis=0) for cluster in range(clusters)])
    distances = squared_distances(x, centres)
    assert result.rows()[0] == ["cluster", "size", *named(x)]
    np.testing.assert_allclose(numbers(result, 2), centres, rtol=1e-13)
    assert [*numbers(result, 1)[:, 0]] == [*np.bincount(distances.argmin(axis=1))]
    assert float(re.search(r"inertia (\S+);", result.stderr)[1]) == pytest.approx(distances.min(axis=1).sum())
    assert ("not converged" in result.stderr) == (clusters > 1)


@pytest.fixture
def blob_sizes(tmp_path):
    random = np.random.default_rng(2)
    sizes = [3, 40, 500, 500, 2000, 9000, 90_000]
    blobs = [random.normal(size=(size, 7)) + 1000 * np.eye(7)[blob] for blob, size in enumerate(sizes)]
    write_hdf5(tmp_path / "t.h5", {"x": np.concatenate(blobs)})
    return sizes


@pytest.mark.parametrize("seed", range(4))
def test_the_start_finds_small_far_clusters(fanin, blob_sizes, seed):
    assert sorted(numbers(fanin("kmeans", "t.h5", "-k", 7, "--seed", seed), 1)[:, 0]) == blob_sizes


def test_ranks_and_memory_do_not_change_a_byte(fanin, blob_sizes):
    job = ["kmeans", "t.h5", "-k", 9, "--partitions", 10, "--max-iterations", 5]
    alone = fanin(*job).rows()
    assert fanin(*job, "--memory", "4M").rows() == alone  # The features alone take 5.7 MB.
    assert [fanin(*job, ranks=ranks).rows() for ranks in (2, 3, 7)] == [alone] * 3


def test_the_start_depends_on_the_seed_and_not_on_the_partitions(fanin, blob_sizes):
    job = ["kmeans", "t.h5", "-k", 9, "--max-iterations", 0]
    assert fanin(*job, "--partitions", 1).rows() == fanin(*job, "--partitions", 17, "--depth", 3).rows()
    assert fanin(*job).rows() != fanin(*job, "--seed", 2).rows()


def test_goes_on_from_its_own_result(fanin, tmp_path):
    write_csv(tmp_path / "t.csv", {"size": np.random.default_rng(3).normal(size=500)})
    job = ["kmeans", "t.csv", "--tolerance", 0, "--max-iterations"]
    assert fanin(*job, 2, "-k", 5, "-o", "half.h5").status == 0
    whole = fanin(*job, 4, "-k", 5).rows()
    assert whole[0] == ["cluster", "size_", "size"]
    assert fanin(*job, 2, "--init", "half.h5").rows() == whole


def test_repeated_rows_and_idle_centres(fanin, tmp_path):
    write_csv(tmp_path / "t.csv", {"x": [0] * 3000 + [5] * 3000 + [6]})
    assert sorted(numbers(fanin("kmeans", "t.csv", "-k", 3), 1).tolist()) == [[1, 6], [3000, 0], [3000, 5]]
    assert "there are only 3" in refusal(fanin("kmeans", "t.csv", "-k", 4))
    write_csv(tmp_path / "start.csv", {"x": [0, 5, 99]})
    idle = fanin("kmeans", "t.csv", "--init", "start.csv")
    assert numbers(idle, 1)[2].tolist() == [0, 99] and "no row is nearest to 1 centre" in idle.stderr


@pytest.mark.parametrize("options, status, message", [
    ([], 2, "needs -k or --init"),
    (["-k", 10_001], 2, "--clusters"),
    (["-k", 3, "--init", "t.csv"], 1, "has 2 rows, but -k is 3"),
    (["--let", "z=x", "--init", "t.csv"], 1, '"z"'),
    (["-k", 1, "--where", "x>9"], 1, "no rows"),
])
def test_refuses(fanin, tmp_path, options, status, message):
    (tmp_path / "t.csv").write_text("x,y\n1,2\n3,4\n")
    assert message in refusal(fanin("kmeans", "t.csv", *options), status)
