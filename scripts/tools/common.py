"""What the tools share."""
import contextlib
import os
import shlex
import subprocess
import sys
from pathlib import Path
from typing import Callable, Iterator, Mapping, Optional, Sequence

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("FANIN_BUILD", ROOT / "build")).resolve()
# Open MPI refuses root, which is the usual user in a container.
AS_ANY_USER = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}


class Failure(Exception):
    """Ends a tool with a message, and no traceback."""


def run_tool(main: Callable[[], None]) -> None:
    try:
        main()
    except (Failure, OSError) as failure:
        sys.exit(f"{Path(sys.argv[0]).name}: {failure}")
    except KeyboardInterrupt:
        sys.exit(130)


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def count(text: str) -> int:
    """A positive whole number, which may be written as 1e7."""
    number = float(text)
    if number < 1 or not number.is_integer():
        raise ValueError(text)
    return int(number)


def run(command: Sequence[object], env: Optional[Mapping[str, str]] = None
        ) -> "subprocess.CompletedProcess[str]":
    words = [str(word) for word in command]
    done = subprocess.run(words, env={**os.environ, **AS_ANY_USER, **(env or {})}, stdin=subprocess.DEVNULL,
                          capture_output=True, text=True, errors="surrogateescape")
    if done.returncode != 0:
        raise Failure(f"{shlex.join(words)} ended with status {done.returncode}:\n{done.stderr[-2000:]}")
    return done


def setup(*words: str) -> None:
    """Calls a function of setup.sh."""
    call = ["bash", "-c", 'source "$0"; "$@"', str(ROOT / "scripts/setup.sh"), *words]
    if subprocess.run(call, stdout=sys.stderr).returncode != 0:
        raise Failure(f"{shlex.join(words)} failed")


def built(name: str) -> Path:
    """The program "fanin" or "bench/NAME", brought up to date unless FANIN_BUILD names a build."""
    if "FANIN_BUILD" not in os.environ:
        setup("build_targets", "fanin_program" if name == "fanin" else name.replace("/", "_"))
    return BUILD / name


@contextlib.contextmanager
def whole(path: Path) -> Iterator[Path]:
    """Gives a name to write to, which becomes `path` if all goes well."""
    partial = path.with_name(f".partial.{path.name}")
    yield partial
    partial.replace(path)
