import json
import random
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from indexer import read_documents
from tests.archives import read

DAY, MOMENT = "2020-03-04T00:00:00Z", "2020-03-04T05:06:07Z"


@pytest.fixture
def dates(tmp_path):
    """The dates that a column gives, and the problems."""

    def of(*values, column="date"):
        rows = ({"id": n, "text": "a", column: value} for n, value in enumerate(values))
        captures, tally = read(tmp_path / "table.jsonl", "\n".join(map(json.dumps, rows)).encode())
        return [each.http_date for each in captures], list(tally.problems())

    return of


DAYS = [
    *("2020/03/04", "2020-3-4", "2020.03.04", "2020. 3. 4.", "2020年3月4日", "20200304", 20200304),
    *("4 Mar 2020", "March 4, 2020", "Wednesday, March 4th, 2020", "04-Mar-20", "04MAR2020"),
    *("04.03.2020", "4.3.20", "Mittwoch, 4. März 2020", "4 de marzo de 2020", "4 марта 2020 г."),
    *(43894, "43894.0", 1583280000, 1583280000000),
]
MOMENTS = [
    *("2020-03-04 05:06:07", "2020-03-04T06:06:07.123456789+01:00", "2020/03/04 05:06:07 UTC"),
    *("Wed, 04 Mar 2020 00:06:07 EST", "Tue, 3 Mar 2020 21:06:07 -0800 (PST)"),
    *("Wed Mar 04 05:06:07 +0000 2020", "Wed Mar  4 06:06:07 CET 2020", "2020:03:04 05:06:07"),
    *("Wed Mar 04 2020 06:06:07 GMT+0100 (Central European Time)", "04/Mar/2020:05:06:07 +0000"),
    *("2020-03-04 06:06:07 +0100 CET", "2020-03-04T06:06:07+01:00[Europe/Berlin]"),
    *(
        "March 4, 2020 at 5:06:07\u202fAM",
        "04.03.2020 05:06:07",
        "4.3.2020 5.06.07",
        "20200304050607",
    ),
    *(1583298367.25, "1583298367123", 1583298367123456, 1583298367123456789, "43894,21258102"),
    {"$date": 1583298367000},
]


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        *((each, DAY) for each in DAYS),
        *((each, MOMENT) for each in MOMENTS),
        *((each, "2020-01-01T00:00:00Z") for each in (2020, "2020", "2020.0", "01/01/2020")),
        *((each, "2020-03-01T00:00:00Z") for each in ("2020-03", "03/2020", "March 2020")),
        *((each, "") for each in ("", "NA", "NaT", "0000-00-00 00:00:00", None)),
        (-315619200000, "1960-01-01T00:00:00Z"),
        ("4 Mar 65", "1965-03-04T00:00:00Z"),
    ],
)
def test_a_date_in_any_usual_form(dates, value, expected):
    assert dates(value) == ([expected], [])


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ("03/04/2020", "may have the day or the month first"),
        ("Wed 3-4-20 10:30", "may have the day or the month first"),
        ("2020030412", "may be a Unix time"),
        ("Mar-20", "has no year"),
        ("10:30", "has no year"),
        ("2019-2020", "has more than one year"),
        ("2020-03-04/2020-05-06", "has more than one year"),
        ("4-5 March 2020", "is no date"),
        ("200304", "is no year, YYYYMMDD"),
        *((each, "is no date") for each in ("2020-02-30", "31/31/2020", "2020/13/04", "soon")),
    ],
)
def test_a_date_that_cannot_be_read_is_named_and_its_row_is_kept(dates, value, cause):
    found, (problem,) = dates(value, "2020-03-04")
    assert found == ["", DAY]
    assert f"line 1 is taken without its date: {value!r} in the column 'date' {cause}" in problem


@pytest.mark.parametrize(
    "form", ["%d/%m/%Y", "%m/%d/%Y", "%m-%d-%y %I:%M %p", "%m.%d.%Y", "%y/%m/%d"]
)
def test_the_last_row_may_settle_the_order_of_day_and_month(dates, form):
    rng = random.Random(form)
    days = [
        date(rng.randint(2001, 2012), rng.randint(1, 12), rng.randint(1, 12)) for _ in range(250)
    ]
    days.append(date(1999, 12, 25))
    found, problems = dates(*(day.strftime(form) for day in days))
    assert (found, problems) == ([f"{day}T00:00:00Z" for day in days], [])


def test_dates_that_contradict_each_other_settle_nothing(dates):
    found, (problem,) = dates("25/12/2020", "12/25/2020", "03/04/2020")
    assert [each[:10] for each in found] == ["2020-12-25", "2020-12-25", ""]
    assert "'03/04/2020'" in problem


def test_a_long_column_of_unreadable_dates_is_summed_up(dates):
    _, problems = dates(*["soon"] * 130)
    assert len(problems) == 101
    assert "30 more rows are taken without the date" in problems[-1]


@pytest.mark.parametrize("column", ["pubDate", "date_published", "created_utc", "Year"])
def test_the_usual_names_of_the_column(dates, column):
    assert dates("2020/03/04", column=column) == ([DAY], [])


@pytest.mark.parametrize(
    ("value", "kind", "expected"),
    [
        (date(1850, 3, 4), pa.date32(), "1850-03-04T00:00:00Z"),
        (date(2020, 3, 4), pa.date64(), DAY),
        (datetime(2020, 3, 4, 5, 6, 7, tzinfo=UTC), pa.timestamp("ns", "Asia/Tokyo"), MOMENT),
        (datetime(2020, 3, 4, 5, 6, 7), pa.timestamp("ms"), MOMENT),
        (1583298367000, pa.int64(), MOMENT),
        (Decimal("1583298367.00"), pa.decimal128(12, 2), MOMENT),
        (2020.0, pa.float32(), "2020-01-01T00:00:00Z"),
        (b"4 Mar 2020", pa.binary(), DAY),
    ],
)
def test_parquets_types_reach_the_document(tmp_path, value, kind, expected):
    table = pa.table({"text": ["The mill."], "date": pa.array([value], kind), "timestamp": [0]})
    pq.write_table(table, tmp_path / "table.parquet")
    assert [each["date"] for each in read_documents(tmp_path / "table.parquet")] == [expected]


def test_parquet_is_read_on_where_it_was_after_a_look_at_all_dates(tmp_path):
    days = [date(2020, 1, 2) + timedelta(n) for n in range(600)]
    table = pa.table({"text": list(map(str, days)), "date": [f"{day:%d/%m/%Y}" for day in days]})
    pq.write_table(table, tmp_path / "table.parquet", row_group_size=100)
    captures, _ = read(tmp_path / "table.parquet")
    assert [each.http_date[:10] for each in captures] == list(map(str, days))


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ({"publish_date": None, "timestamp": "2020-03-04"}, DAY),
        ({"published": True, "created": "2020-03-04"}, DAY),
        ({"published": False, "created": "someone", "year": 3, "timestamp": 12.5}, ""),
    ],
)
def test_a_column_is_the_date_only_if_it_holds_dates(tmp_path, cells, expected):
    (capture,), tally = read(
        tmp_path / "a.jsonl", json.dumps({"id": 1, "text": "a"} | cells).encode()
    )
    assert (capture.http_date, tally.damage) == (expected, [])
