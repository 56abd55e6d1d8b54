"""The fenced blocks of README.md and docs/*.md.

A fence names a language, which says how test_manual.py or test_manual_code.py checks the block:

    console        A transcript. Each `$ command` runs, and must print the lines below it; `...` matches
                   anything. `$ cat FILE` creates a file that no earlier command of the page has named.
    sh, python     Must succeed.
    pycon          A doctest.
    cpp, fortran   A quotation of jobs/examples, or else code that must compile. C++ has a `ctx` in scope.
    c              A quotation of jobs/examples.
    text, json     No code.

One mark may follow the language:

    file=NAME      The block is saved as that file, for a later command to use.
    declarations   Signatures, which must be those of the headers or of the Python package.
    tested-by=PATH That test runs the block, or the same commands.
    needs=WHAT     It cannot run in a test: see NEEDS.
"""
import re
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]

# A block may claim a need only if it shows the reason.
NEEDS = {
    "cluster": r"sbatch|srun|salloc|lfs |--host|webhdfs|tests/cluster/",
    "install": r"scripts/(install|demo|test|build|lint|sanitize)|cmake |pip install|micromamba|rattler-build",
    "benchmark": r"scripts/(benchmark|experiment|stress)|fanin-experiment|bench/",
}


@dataclass
class Block:
    page: Path
    line: int
    language: str
    mark: str
    value: str
    text: str

    @property
    def place(self):
        return f"{self.page.relative_to(ROOT)}:{self.line}"


def blocks_of(page):
    text = page.read_text()
    fences = re.finditer(r"^( *)```(\w*) *([\w-]*)=?(.*)\n((?:.*\n)*?) *```$", text, re.MULTILINE)
    return [Block(page, text.count("\n", 0, fence.start()) + 1, *fence.group(2, 3, 4),
                  re.sub(f"(?m)^{fence[1]}", "", fence[5])) for fence in fences]


def unmarked(*languages):
    return [block for page in PAGES for block in blocks_of(page)
            if block.language in languages and not block.mark]


def marked(mark):
    return [block for page in PAGES for block in blocks_of(page) if block.mark == mark]
