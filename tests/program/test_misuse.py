"""Misuse of the library does not compile, and the compiler's only error is one plain sentence."""
import re
import subprocess

import pytest

from conftest import ROOT

PROGRAM = """
#include <fanin/fanin.hpp>
struct Opaque { std::string text; bool operator==(const Opaque&) const = default; };
struct Unhashed { int number; bool operator==(const Unhashed&) const = default; };
struct NoDefault {
  explicit NoDefault(int) {}
  template <class Archive> void serialize(Archive&, unsigned) {}
};
struct Viewing { int id; std::string_view name; };
struct Derived : fanin::Partitioner {};
template <class K, class V> using Pairs = fanin::Dataset<std::pair<K, V>>;
void job(%s data) { %s; }
"""

CASES = [
    ("Pairs<const char*, int>", "data.reduce_by_key(std::plus{})", "compares by address"),
    ("Pairs<std::shared_ptr<int>, int>", "data.group_by_key()", "compares by address"),
    ("Pairs<Unhashed, int>", "data.count_by_key()", "needs operator== and a hash"),
    ("Pairs<int, Opaque>", "data.group_by_key()", "give it a Boost.Serialization serialize function"),
    ("fanin::Dataset<NoDefault>", "data.collect()", "needs a default constructor"),
    ("fanin::Dataset<std::string>", "data.map([](std::string_view s) { return s; })", "own their bytes"),
    ("Pairs<int, Viewing>", "data.group_by_key()", "also inside a struct"),
    ("fanin::Dataset<int>", "data.map([p = std::make_unique<int>()](int) mutable { return ++*p; })",
     "its own copy"),
    ("fanin::Dataset<int>", "data.sort_by_key()", "std::pair<Key, Value>"),
    ("Pairs<int, int>", "data.reduce_by_key([](int sum, int more) { sum += more; })", "by reference"),
    ("Pairs<int, int>", "data.partition_by(Derived{})", "must not derive"),
    ("Pairs<int, int>", "data.reduce_by_key(std::plus{}, 8)", "{.partitions = n}"),
]


@pytest.mark.parametrize("parameter, statement, sentence", CASES)
def test_one_plain_error(tmp_path, parameter, statement, sentence):
    (tmp_path / "misuse.cpp").write_text(PROGRAM % (parameter, statement))
    compiler = ["mpicxx", "-std=c++20", "-DOMPI_SKIP_MPICXX", "-fsyntax-only", f"-I{ROOT}/include"]
    result = subprocess.run([*compiler, "misuse.cpp"], cwd=tmp_path, capture_output=True, text=True)
    errors = re.findall(r"error: (.*)", result.stderr)
    assert len(errors) == 1 and "fanin: " in errors[0] and sentence in errors[0], errors
