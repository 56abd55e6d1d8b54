"""Compiles the manual's C++ and Fortran, and compares its signatures with the real ones."""
import ast
import re
import subprocess

import pytest

from conftest import BUILD, ROOT
from manual.blocks import PAGES, marked, unmarked


def squeezed(code):
    return " ".join(code.split())


def is_quotation(block):
    """Whether one program of jobs/examples has the block. A line of `...` leaves something out."""
    parts = [squeezed(part) for part in re.split(r"(?m)^ *\.\.\.\n", block.text)]
    examples = (squeezed(path.read_text()) for path in (ROOT / "jobs/examples").iterdir())
    return any(all(part in example for part in parts) for example in examples)


def assert_compiles(source, code, *compiler):
    source.write_text(code)
    result = subprocess.run([*compiler, "-fsyntax-only", source], cwd=source.parent, capture_output=True,
                            text=True)
    assert result.returncode == 0, result.stderr


def test_cpp(tmp_path):
    """A page is one function. Each block opens a scope, so it sees the earlier ones' names."""
    code = "#include <fanin/fanin.hpp>\n#include <random>\n#include <set>\n"
    snippets = [block for block in unmarked("cpp") if not is_quotation(block)]
    assert snippets
    for number, page in enumerate(PAGES):
        scopes = [f'{{\n#line {block.line + 1} "{page}"\n{block.text}'
                  for block in snippets if block.page == page]
        code += f"void page{number}(fanin::Context& ctx) {{{''.join(scopes)}{'}' * len(scopes)}}}\n"
    assert_compiles(tmp_path / "manual.cpp", code, "mpicxx", "-std=c++20", "-DOMPI_SKIP_MPICXX",
                    f"-I{ROOT}/include")


def test_c():
    assert [block.place for block in unmarked("c") if not is_quotation(block)] == []


@pytest.mark.skipif(not (BUILD / "tests/fortran_test").exists(), reason="built without Fortran")
def test_fortran(tmp_path):
    """Each block is a subroutine."""
    compiler = re.search(r"(?m)^CMAKE_Fortran_COMPILER:\w+=(.*)", (BUILD / "CMakeCache.txt").read_text())[1]
    code = "".join(block.text for block in unmarked("fortran") if not is_quotation(block))
    assert_compiles(tmp_path / "manual.f90", code, compiler, f"-I{BUILD}/fortran/modules")


def without_comments(code):
    return squeezed(re.sub(r"//.*", "", code))


def test_cpp_declarations():
    """Each function is declared in a header word for word, and each member in its own struct."""
    headers = without_comments("".join(path.read_text() for path in (ROOT / "include").rglob("*.hpp")))
    struct = r"struct (\w+) \{(.*?); \};"
    blocks = [block for block in marked("declarations") if block.language == "cpp"]
    assert blocks
    for block in blocks:
        code = without_comments(block.text)
        for name, members in re.findall(struct, code):
            real = re.search(struct.replace(r"(\w+)", name), headers)[1]
            assert set(members.split(";")) <= set(real.split(";")), (block.place, name)
        for declaration in filter(None, map(str.strip, re.sub(struct, "", code).split(";"))):
            assert re.search(re.escape(declaration) + r"(;| [{:]| requires| noexcept)", headers), declaration


def signatures(code):
    """Each function's name and parameters, without `self` and annotations."""
    for function in ast.walk(ast.parse(code)):
        if isinstance(function, ast.FunctionDef):
            function.args.args = [parameter for parameter in function.args.args if parameter.arg != "self"]
            for parameter in ast.walk(function.args):
                parameter.annotation = None
            yield f"{function.name}({ast.unparse(function.args)})"


def test_python_declarations():
    real = {found for path in (ROOT / "python/fanin").glob("*.py") for found in signatures(path.read_text())}
    shown = {found for block in marked("declarations") if block.language == "python"
             for found in signatures(block.text)}
    assert shown and shown - real == set()
