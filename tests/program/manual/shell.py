"""Runs the shell blocks of one page in one folder."""
import os
import re
import shlex
import shutil
import subprocess
import sys

from conftest import BUILD, MPIEXEC

# What a reader's machine has. A launcher starts two ranks, however many the page asks for.
LAUNCHER = """while [[ $1 == -* ]]; do
  case $1 in -n | -np) shift 2 ;; -x) export "$2"; shift 2 ;; *) shift ;; esac
done
exec "$LAUNCHER" -n 2 "$@\""""
STAND_INS = {
    "mpirun": LAUNCHER,
    "srun": LAUNCHER,
    "sacct": "cat sacct.txt",
    "python": f'exec {shlex.quote(sys.executable)} "$@"',
    "fanin-report": 'exec python -m fanin report "$@"',
}
END_OF_OUTPUT = "\x1e"
SUMMARY_LINE = re.compile(r"^fanin: .* in \d+\.\d{3} s(;.*)?\n", re.MULTILINE)
PROGRESS_LINE = re.compile(r"^fanin: .*(% read| read in | so far).*\n", re.MULTILINE)


def environment(programs):
    """Fills the folder `programs`, and returns an environment that finds them first."""
    (programs / "fanin").symlink_to(BUILD / "fanin")
    for name, script in STAND_INS.items():
        (programs / name).write_text(f"#!/usr/bin/env bash\n{script}\n")
        (programs / name).chmod(0o755)
    return {**os.environ, "PATH": f"{programs}:{os.environ['PATH']}", "PYTHONPATH": str(BUILD / "python"),
            "LAUNCHER": shutil.which(MPIEXEC), "MPLBACKEND": "agg"}


def is_shown(printed, shown):
    """A transcript may leave out fanin's summary line, which has the time in it."""
    pattern = ".*".join(map(re.escape, re.split(r"(?m)^\.\.\.\n|\.\.\.", shown)))
    printed = PROGRESS_LINE.sub("", printed)
    return any(re.fullmatch(pattern, text, re.DOTALL) for text in (printed, SUMMARY_LINE.sub("", printed)))


class Shell:
    """Each method runs a block, and yields what went wrong."""

    def __init__(self, folder, env):
        self.folder = folder
        self.env = env
        self.history = ""

    def run(self, *command):
        return subprocess.run(command, cwd=self.folder, env=self.env, stdin=subprocess.DEVNULL, text=True,
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=300)

    def commands(self, block):
        self.history += block.text
        result = self.run("bash", "-e", "-o", "pipefail", "-c", block.text)
        if result.returncode != 0:
            yield f"{block.place}: status {result.returncode}\n{result.stdout}"

    def transcript(self, block):
        steps = re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", block.text, re.MULTILINE)
        assert block.text.startswith("$ "), block.place
        script = ""
        for command, shown in steps:
            if (file := re.fullmatch(r"cat ([\w.-]+)", command)) and file[1] not in self.history:
                (self.folder / file[1]).write_text(shown)
            self.history += command + "\n"
            # The status is passed on, for `echo $?`.
            script += f'{command}\nstatus=$?; printf "{END_OF_OUTPUT}$status\\n"; (exit $status)\n'
        output = self.run("bash", "-c", script).stdout
        results = re.findall(f"(.*?){END_OF_OUTPUT}(\\d+)\n", output, re.DOTALL)
        assert len(results) == len(steps), block.place
        for (command, shown), (printed, status) in zip(steps, results):
            if not is_shown(printed, shown) or (status != "0" and "fanin: " not in shown):
                yield f"{block.place}: status {status} of\n$ {command}\n{printed}"
