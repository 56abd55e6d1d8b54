"""What the commands share."""
import contextlib
import sys
from pathlib import Path
from typing import Callable, Iterator

# Open MPI refuses root, which is the usual user in a container.
AS_ANY_USER = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}


class Failure(Exception):
    """Ends a command with a message, and no traceback."""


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


@contextlib.contextmanager
def whole(path: Path) -> Iterator[Path]:
    """Gives a name to write to, which becomes `path` if all goes well."""
    partial = path.with_name(f".partial.{path.name}")
    yield partial
    partial.replace(path)
