"""ClickHouse and DataFusion. Each is installed apart from the other peers, when it is first needed."""
import functools
import sys
from pathlib import Path
from typing import Any, Callable, Optional

from tools.benchmark.bench import Bench
from tools.benchmark.contest import Contender, Role
from tools.benchmark.start import python_with
from tools.common import ROOT, run, say


@functools.cache
def chdb_folder(given: Optional[Path]) -> Path:
    """chDB is ClickHouse's engine as a library. This is the folder that has its package for Node.js."""
    folder = (given or ROOT / "build/chdb").resolve()
    if not given and not (folder / "node_modules/chdb").exists():
        say(f"Installing chdb into {folder}")
        run(["npm", "install", "--prefix", folder, "chdb"])
    version = run(["node", "-p", "require('chdb').query('SELECT version()', 'TSV')"],
                  {"NODE_PATH": str(folder / "node_modules")})
    say(f"ClickHouse {version.stdout.strip()}")
    return folder


@functools.cache
def datafusion_python(given: Optional[Path]) -> Path:
    """conda-forge's DataFusion needs an older pyarrow than the other peers have."""
    python = given or python_with("datafusion", ["datafusion"])
    version = run([python, "-c", "import datafusion; print(datafusion.__version__)"])
    say(f"DataFusion {version.stdout.strip()}")
    return python


def further_peers(bench: Bench, function: str, **arguments: Any) -> list[Contender]:
    """Both call their module's `function`, which writes a CSV file."""
    def contender(name: str, python: Callable[[], Path], settings: Callable[[], dict[str, str]]) -> Contender:
        call = f"{name.lower()}_files.{function}"
        given = {**arguments, "output": bench.work / f"{name}.csv"}
        return Contender(name, lambda: bench.peer_in(python(), settings(), name, call, given).run(),
                         Role.FURTHER)
    return [contender("ClickHouse", lambda: Path(sys.executable),
                      lambda: {"NODE_PATH": str(chdb_folder(bench.chdb) / "node_modules")}),
            contender("DataFusion", lambda: datafusion_python(bench.datafusion_python), dict)]
