"""Options, errors, grids and the display."""
import numpy as np
import pytest
import xarray as xr

import fanin
from conftest import WORLD, share, table_of


def test_remedies_are_keywords(text_table):
    with pytest.raises(fanin.Error, match=r'line 3.*missing="\?"') as raised:
        text_table("k,x\na,1\nb,?\nc,2\nd,3\n").group_by("k", "sum:x").to_numpy()
    assert raised.value.kind == "input" and raised.value.rank is not None
    with pytest.raises(fanin.Error, match='how="inner"'):
        table_of(k=[1, 2]).join(table_of(k=[1]), on="k").count()


def test_save(folder):
    table = table_of(x=[3, 1, 2]).order_by("x:desc").limit(2)
    assert table.save(folder / "out.csv") == 2
    with pytest.raises(fanin.Error, match="overwrite=True"):
        table.save(folder / "out.csv")
    assert table.union_with(table).cache().save(folder / "out.csv", overwrite=True) == 4
    assert (folder / "out.csv").read_text() == "x\n3\n2\n3\n2\n"


@pytest.mark.parametrize("call, message", [
    (lambda t: t.where("x>"), "where"), (lambda t: t.where("x\0>1"), "zero byte"),
    (lambda t: t.where(1), "string"),
    (lambda t: t.limit(-1), "negative"),
    (lambda t: t.stats(depth="deep"), 'depth: "deep" is not a whole number'),
    (lambda t: t.join({"x": [1]}), "from_arrays"), (lambda t: t.select("y").count(), 'no column "y"'),
    (lambda t: fanin.read("a.csv", delimiter=";;"), "one character"),
    (lambda t: fanin.read("absent"), "absent"),
    (lambda t: fanin.read("a.csv", comm=0), "mpi4py"), (lambda t: fanin.Context(memory="lots"), "memory")])
def test_wrong_calls(call, message):
    with pytest.raises(fanin.Error, match=message):
        call(table_of(x=[1]))


def test_numeric_jobs():
    x = np.r_[np.linspace(0, 1, 50), np.linspace(10, 11, 50)]
    table = table_of(x=x, kind=["low"] * 49 + ["high", "low"] + ["high"] * 49)
    assert table.stats("x").to_numpy()["std"][0] == pytest.approx(x.std(ddof=1))
    centres = table.kmeans(2, features="x", seed=3)
    assert sorted(centres.to_numpy()["x"]) == pytest.approx([0.5, 10.5])
    assert sorted(table.kmeans(init=centres, features="x").to_numpy()["size"]) == [50, 50]
    model = table.logreg("kind", positive="high", l2=0.5).to_pandas().set_index("term")
    assert model["coefficient"]["x"] > 0


def test_communicators():
    half = WORLD.Split(WORLD.rank % 2)
    one, other = (fanin.from_arrays({"x": [WORLD.rank]}, comm=half) for _ in range(2))
    assert one.union_with(other).to_numpy()["x"].tolist() == 2 * list(range(WORLD.rank % 2, WORLD.size, 2))
    with pytest.raises(fanin.Error, match="one context"):
        one.union_with(table_of(x=[1]))
    half.Free()
    with pytest.raises(fanin.Error, match="closed"):
        one.count()
    again = WORLD.Dup()  # It may get the freed handle.
    assert fanin.from_arrays({"x": [1]}, comm=again).count() == WORLD.size
    again.Free()
    assert fanin.from_arrays({"x": [1]}, comm=WORLD).union_with(table_of(x=[1])).count() == fanin.size() + 1


def test_a_context_has_its_own_settings(folder):
    with fanin.Context(memory="32M", scratch=folder, metrics=folder / "metrics.json") as context:
        assert (context.rank, context.size) == (WORLD.rank, WORLD.size)
        table = context.from_arrays({"x": [1]})
        context.cancel()
        with pytest.raises(fanin.Error) as raised:
            table.count()
        assert raised.value.kind == "cancelled" and table.count() == WORLD.size
    assert str(32 << 20) in (folder / "metrics.json").read_text()


@pytest.mark.parametrize("make", [
    lambda t: t.group_by(["b=bin(x,0.1)", "k"], ["count", "mean:m", "top=max:n"]),
    lambda t: t.group_by(["n=bin(n,3)"], ["count", "sum:m"]).where("count>1"),
    lambda t: t.group_by(["b=bin(log10(m),0.5)", "gappy"], ["count"]),
    lambda t: t.group_by(["t", "n"], ["mean:m"]).let("twice=2*mean_m"),
    lambda t: t.group_by(["day=date(t)", "k"], ["count"]),
    lambda t: t.group_by(["k", "n"], ["count"]).select(["n", "count"]).order_by("n"),
    lambda t: t.select(["x", "m"])])
def test_xarray_gets_what_a_netcdf_file_holds(make, folder):
    columns = {"x": [0.31, 0.35, 0.72, -0.05], "k": ["b", "a", "b", "b"], "m": [0.0, 2.0, 4.0, 500.0],
               "n": [1, 1, 14, 3], "gappy": [1.5, None, 1.5, 2], "t": [40.0, 0.0, 40.0, 400.0]}
    table = make(fanin.from_arrays({name: share(values) for name, values in columns.items()},
                                   units={"m": "kg", "x": "km", "t": "days since 2000-01-01"}))
    table.save(folder / "grid.nc")
    got = table.to_xarray()
    with xr.open_dataset(folder / "grid.nc") as saved:
        xr.testing.assert_equal(got, saved)
        for name in saved.variables:
            assert got[name].attrs.get("units") == saved[name].attrs.get("units")


def test_a_grid_that_is_nearly_empty_is_refused():
    with pytest.raises(fanin.Error, match="groups in only 2"):
        table_of(x=[0, 1e12]).group_by("bin(x,1)").to_xarray()


def test_a_table_shows_itself_without_running(text_table):
    table = text_table("<b>k,x\na,1\nb,2\nc,word\n").group_by("<b>k", "sum:x")
    if WORLD.size > 1:
        assert WORLD.rank > 0 or repr(table).endswith("read, then group_by")
        return
    assert "sum_x  number" in repr(table) and table.explain().strip() in repr(table)
    assert "&lt;b&gt;k" in table._repr_html_() and "<b>" not in table._repr_html_()
    assert 'no column "y"' in repr(table.select("y"))
