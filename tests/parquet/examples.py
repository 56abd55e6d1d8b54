"""Tables of every type that Parquet has, and what fanin should print for a table that pyarrow has read."""
import datetime
import decimal
import math
import uuid

import numpy as np
import pyarrow as pa

decimal.getcontext().prec = 100
WORDS = ["ant", "bee", "größe", "a,b", 'say "no"', "x" * 40, "", "NA", "007"]


def columns(rows, seed=1):
    """Each has its type's extremes, some nulls, and runs of one value."""
    random = np.random.default_rng(seed)

    def array(values, kind):
        values = list(values)[:rows]
        values[rows // 2:rows * 3 // 4] = [values[rows // 2]] * (rows * 3 // 4 - rows // 2)
        gaps = random.random(rows) < 0.2
        gaps[:6] = gaps[rows // 2:rows * 3 // 4] = False
        gaps[rows * 7 // 8:] = True
        return pa.array([None if gap else value for value, gap in zip(values, gaps)], kind)

    def whole(low, high):
        draws = (int.from_bytes(random.bytes(40), "big") for _ in range(rows))
        return [low, high, *(low + draw % (high - low) for draw in draws)]

    def decimals(digits, places):
        kind = pa.decimal128 if digits <= 38 else pa.decimal256
        numbers = [0, 1, -10 ** places // 2 * 2, *whole(1 - 10 ** digits, 10 ** digits - 1)]
        return array((decimal.Decimal(number).scaleb(-places) for number in numbers), kind(digits, places))

    def times(unit, zone=None):
        reach = {"ms": 6 * 10 ** 13, "us": 6 * 10 ** 16, "ns": 9 * 10 ** 18}[unit]
        return array([0, -1, *whole(-reach, reach)], pa.timestamp(unit, zone))

    reals = [math.nan, math.inf, -0.0, 6e-8, *random.normal(0, 100, rows)]
    table = {"row": pa.array(range(rows), pa.int64()), "bool": array(map(bool, whole(0, 2)), pa.bool_())}
    for name in ["int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]:
        table[name] = array(whole(int(np.iinfo(name).min), int(np.iinfo(name).max)), getattr(pa, name)())
    for name in ["float16", "float32", "float64"]:
        table[name] = array(np.array(reals, name), getattr(pa, name)())
    for digits, places in [(4, 2), (9, 0), (15, 6), (18, 2), (30, 0), (38, 18), (60, 0), (76, 40)]:
        table[f"decimal_{digits}_{places}"] = decimals(digits, places)
    return table | {
        "word": array([*WORDS, *random.choice(WORDS, rows).tolist()], pa.string()),
        "name": array((f"sample-{number // 3:06}-{number % 7}" for number in range(rows)), pa.string()),
        "bytes": array((b"b%d" % number for number in whole(0, 99)), pa.binary()),
        "fixed": array((b"%03d" % number for number in whole(0, 999)), pa.binary(3)),
        "uuid": array((random.bytes(16) for _ in range(rows)), pa.binary(16)).cast(pa.uuid()),
        "date": array([0, *whole(-719162, 2932896)], pa.date32()),
        "ms": times("ms"), "us_utc": times("us", "UTC"), "ns": times("ns"),
        "clock_ms": array(whole(0, 86_399_999), pa.time32("ms")),
        "clock_us": array([9_000_000, *whole(0, 86_399_999_999)], pa.time64("us")),
        "nothing": pa.nulls(rows),
        "point": array(({"x": x, "tag": {"id": x % 5 or None}} for x in whole(0, 99)), None),
        "vector": array(([x / 4, None if x % 5 == 0 else -x, 1.0] for x in whole(0, 99)),
                        pa.list_(pa.float32())),
        "matrix": array(([[x, 1], [2, 3], [4, -x]] for x in whole(0, 99)), pa.list_(pa.list_(pa.int16()))),
        "pair": array(([WORDS[x], "b"] for x in whole(0, 8)), pa.list_(pa.string())),
    }


def clock_text(nanoseconds):
    seconds, fraction = divmod(nanoseconds, 10 ** 9)
    ending = f".{fraction:09}".rstrip("0").rstrip(".")
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}{ending}"


def printed_values(array):
    """Text as it is printed, floats as they read back, and None for an empty cell."""
    kind = array.type
    if pa.types.is_timestamp(kind) or pa.types.is_time(kind):
        step = {"s": 10 ** 9, "ms": 10 ** 6, "us": 1000, "ns": 1}[kind.unit]
        counts = array.cast(pa.int32() if pa.types.is_time32(kind) else pa.int64()).to_pylist()

        def text(count):
            if pa.types.is_time(kind):
                return clock_text(count * step)
            days, clock = divmod(count * step, 86400 * 10 ** 9)
            return f"{datetime.date(1970, 1, 1) + datetime.timedelta(days)}T{clock_text(clock)}" + \
                ("+00:00" if kind.tz else "")
        return [None if count is None else text(count) for count in counts]

    def printed(value):
        if value is None or value != value or value in ("", b""):
            return None
        if pa.types.is_floating(kind):
            return float(value) if kind == pa.float64() else float(str(np.float32(value)))
        if isinstance(value, decimal.Decimal) and kind.scale > 0:
            digits = f"{value:f}".rstrip("0")
            return float(value) if kind.precision <= 15 else digits + "0" * digits.endswith(".")
        if isinstance(value, bytes):
            return value.decode(errors="surrogateescape")
        return str(value if isinstance(value, (str, datetime.date, uuid.UUID)) else int(value))
    return [printed(value) for value in array.to_pylist()]


def printed_columns(name, array):
    if pa.types.is_dictionary(array.type):
        array = array.dictionary_decode()
    if pa.types.is_struct(array.type):
        parts = {f"{name}.{field.name}": part for field, part in zip(array.type, array.flatten())}
    elif hasattr(array.type, "value_type"):
        lists = array.to_pylist()
        parts = {f"{name}[{i}]": pa.array([row[i] if row else None for row in lists], array.type.value_type)
                 for i in range(max(len(row or []) for row in lists))}
    else:
        return {name: printed_values(array)}
    return {key: values for part in parts.items() for key, values in printed_columns(*part).items()}


def printed_table(table):
    return {key: values for name, column in zip(table.column_names, table.columns)
            for key, values in printed_columns(name, column.combine_chunks()).items()}
