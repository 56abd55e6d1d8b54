"""What the tools of a checkout share."""
import os
import shlex
import subprocess
import sys
from pathlib import Path
from typing import Mapping, Optional, Sequence

from tools.commands.common import AS_ANY_USER, Failure, count, run_tool, say, whole

__all__ = ["BUILD", "ROOT", "Failure", "built", "count", "run", "run_tool", "say", "whole"]

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("FANIN_BUILD", ROOT / "build")).resolve()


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
