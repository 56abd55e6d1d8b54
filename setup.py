"""Builds the library and the program with CMake, and puts them into the Python package.

CMAKE_ARGS has more options for CMake. FANIN_BUILD names a build folder that is configured already.
"""
import os
import re
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

ROOT = Path(__file__).resolve().parent
BUILD = "build-pip"


def cmake(*arguments: Any) -> None:
    if shutil.which("cmake") is None:
        raise SystemExit("Building fanin needs CMake, MPI and the libraries that docs/cluster.md lists.")
    subprocess.run(["cmake", *map(str, arguments)], check=True)


def compilers() -> int:
    """One for each core, with 1.5 GB each. A login node has many cores, but others use them too."""
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    return max(1, min(len(os.sched_getaffinity(0)), int(memory / 1.5e9), 8))


def assemble(prefix: Path, package: Path) -> None:
    """Turns an installed tree inside out: the package then holds the rest, in its folder `native`."""
    [locations] = prefix.rglob("locations.txt")
    paths = {name: Path(os.path.normpath(locations.parent / path))
             for name, path in (line.split(" ", 1) for line in locations.read_text().splitlines())}
    shutil.rmtree(package, ignore_errors=True)
    shutil.copytree(locations.parent, package)
    # A wheel holds no links, so the library goes in once, under the name by which it is loaded.
    for file in {*paths.values(), *paths["library"].parent.glob("libfanin-*.so")}:
        copy = package / "native" / file.relative_to(prefix)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(file, copy)
    (package / "locations.txt").write_text(
        "".join(f"{name} native/{path.relative_to(prefix)}\n" for name, path in paths.items()))


class BuildWithCMake(build_ext):
    def run(self) -> None:
        if getattr(self, "editable_mode", False):
            raise SystemExit("To work on fanin, build it with CMake, and put build/python on PYTHONPATH.")
        build = os.environ.get("FANIN_BUILD")
        if build is None:
            build = BUILD
            cmake("-S", ROOT, "-B", build, "-DBUILD_TESTING=OFF", "-DCMAKE_UNITY_BUILD=ON",
                  "-DFANIN_FORTRAN=OFF", *shlex.split(os.environ.get("CMAKE_ARGS", "")))
            cmake("--build", build, "--parallel", os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL", compilers()))
        with tempfile.TemporaryDirectory() as prefix:
            cmake("--install", build, "--prefix", prefix)
            assemble(Path(prefix), Path(self.build_lib, "fanin"))


[VERSION] = re.findall(r"project\(fanin VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())
setup(version=VERSION, ext_modules=[Extension("fanin.native", [])], cmdclass={"build_ext": BuildWithCMake},
      options={"build": {"build_base": BUILD}})
