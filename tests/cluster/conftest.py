"""Each file needs surroundings of its own, which `run` gives it."""
import pytest
from program.conftest import built, fanin, script  # noqa: F401


@pytest.fixture
def query():
    return ["--by", "id3,id4", "--agg", "count", "--agg", "sum:v3", "--agg", "median:v3", "--sort"]
