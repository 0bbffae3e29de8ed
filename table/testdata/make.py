#!/usr/bin/env python3
"""Have PyArrow and pandas write the Parquet files here, from invented values."""

import datetime as dt
from decimal import Decimal
from pathlib import Path

import pandas as pd  # type: ignore[import-untyped]
import pyarrow as pa  # type: ignore[import-not-found, import-untyped, unused-ignore]
import pyarrow.parquet as pq  # type: ignore[import-not-found, import-untyped, unused-ignore]

HERE = Path(__file__).parent


def main() -> None:
    amounts = [Decimal("1.25"), Decimal("-0.05"), None, Decimal("-1200.00")]
    moment = dt.datetime.fromisoformat("2024-03-01T14:30:05.250")
    columns = {
        "double": pa.array([0.1, None, float("nan"), -1e-300]),
        "float": pa.array([0.1, 2, None, -3.5], pa.float32()),
        "half": pa.array([0.5, -1025, None, 2**-24], pa.float32()).cast(pa.float16()),
        "small": pa.array([-128, 0, None, 127], pa.int8()),
        "unsigned": pa.array([4_000_000_000, 0, None, 1], pa.uint32()),
        "huge": pa.array([2**64 - 1, 0, None, 1], pa.uint64()),
        "truth": pa.array([True, False, None, True]),
        "amount": pa.array(amounts, pa.decimal128(8, 2)),
        "long amount": pa.array(amounts, pa.decimal128(30, 2)),
        "list": pa.array([[1, 2], [], None, [3]]),
        "kind": pa.array(['a "b", c', "Total", None, "Total"]).dictionary_encode(),
        "point": pa.array([{"x": 1, "y": 2}] * 4),
        "zip": pa.array(["02139", "10001", "02139", "10001"]),
        "day": pa.array([dt.date(2024, 3, 1), dt.date(1969, 12, 31), None, dt.date(2024, 3, 3)]),
        "moment": pa.array([moment, dt.datetime.fromisoformat("1960-01-02"), None, None], pa.timestamp("ms")),
        "time": pa.array([moment.time(), None, None, None]),
        "nothing": pa.nulls(4),
    }
    table = pa.table(columns)
    codecs = ["snappy", "gzip", "zstd", "brotli", "lz4", "none"]
    mixed = {name: codecs[j % len(codecs)] for j, name in enumerate(columns)}
    pq.write_table(table, HERE / "types.parquet", compression=mixed, row_group_size=3, store_schema=False,
                   write_statistics=False)
    pq.write_table(table, HERE / "spark.parquet", data_page_version="2.0", use_dictionary=False, store_schema=False,
                   write_statistics=False, use_deprecated_int96_timestamps=True, store_decimal_as_integer=True)
    frame = pd.DataFrame({"y": [1.5, 2.5, 4.0], "year": [2003, 2001, 2002]}, index=[7, 3, 5])
    frame.set_index("year", append=True).to_parquet(HERE / "pandas.parquet")

    durations = {
        unit: pa.array([90 * 1000**k, int(-2.5 * 1000**k), None], pa.duration(unit))
        for k, unit in enumerate(["s", "ms", "us", "ns"])
    }
    pq.write_table(pa.table({**durations, "count": [90, -2, 1]}), HERE / "durations.parquet", write_statistics=False)

    grade = pd.Categorical(["medium", "high", "low"] * 4, ["low", "unused", "medium", "high"], ordered=True)
    frame = pd.DataFrame({
        "x": [0.3, 1.2, -0.7, -0.4, 0.9, 0.1, 1.4, -0.2, -1.1, 0.6, 2.0, -0.5],
        "site": pd.Categorical([3, 1, 1, 2] * 3),
        "dose": pd.Categorical([0.5, 1.5] * 6),
        "grade": grade,
        "status": pd.Categorical(["case", "control"] * 6, ["control", "case"]),
        "answer": pd.Categorical(["yes", "no"] * 6, ["yes", "no"]),
        "no dictionary": grade,
    })
    frame.to_parquet(HERE / "categories.parquet", use_dictionary=list(frame)[:-1], write_statistics=False)


if __name__ == "__main__":
    main()
