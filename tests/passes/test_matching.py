"""The way from revisits to their originals equals a plain search."""

import random

import pytest

from indexer.document.capture import Origin
from indexer.passes.captures import capture_list, matching
from indexer.passes.captures.capture_list import CaptureList
from indexer.passes.captures.matching import Listed, Matching
from indexer.passes.captures.rows import Revisit, original_keys, seconds_of
from indexer.sources.revisits import Reference, normal_digest


def day(number):
    return f"2024-01-{number:02}T00:00:00Z"


def nearest(originals, date, only_before=False):
    before = [each for each in originals if each["date"] <= date]
    pool, pick = (before, max) if before or only_before else (originals, min)
    best = pick((each["date"] for each in pool), default=None)
    return [each for each in pool if each["date"] == best]


def acceptable(originals, reference, own_date):
    named, url, stated, digest, is_unmodified, _ = reference
    date, successes = stated or own_date, [each for each in originals if each["is_success"]]
    here = [each for each in successes if each["url"] == url]
    if stated:
        by_address = [each for each in here if each["date"] == stated]
    else:
        possible = here if is_unmodified else [e for e in here if digest and not e["digest"]]
        by_address = nearest(possible, date, only_before=True)
    same = [each for each in originals if digest and each["digest"] == digest]
    return (
        [each for each in originals if each["id"] == named]
        or nearest([each for each in same if each["url"] == url], date)
        or nearest([each for each in same if each["is_success"]], date)
        or by_address
    )


@pytest.mark.parametrize("seed", range(8))
def test_matching_in_many_buckets_equals_a_search(tmp_path, monkeypatch, seed):
    monkeypatch.setattr(matching, "BUCKET_ROWS", 64)
    monkeypatch.setattr(capture_list, "FRAME_ROWS", 7)
    rng, originals, asked, lists = random.Random(seed), [], [], []

    def sometimes(value):
        return value if rng.random() < 0.4 else ""

    for number in range(6):
        captures = CaptureList()
        for _ in range(rng.choice([0, 30, 40])):
            one = {
                "id": f"id-{len(originals)}",
                "url": f"url-{rng.randrange(40)}",
                "digest": rng.choice(["", *[f"digest-{rng.randrange(40)}"] * 3]),
                "is_success": rng.random() < 0.8,
                "date": day(rng.randint(1, 9)),
                "origin": Origin(f"{number}!{rng.randrange(2)}", len(originals), rng.randrange(2)),
            }
            keys = original_keys(one["id"], one["url"], one["digest"], one["is_success"])
            fate = "" if one["is_success"] else "http_status"
            captures.add_original(keys, seconds_of(one["date"]), one["origin"], fate)
            originals.append(one)
        for _ in range(rng.choice([0, 1, 50])):
            reference = Reference(
                sometimes(f"id-{rng.randrange(300)}"),
                f"url-{rng.randrange(45)}",
                sometimes(day(rng.randint(1, 9))),
                sometimes(f"digest-{rng.randrange(80)}"),
                rng.random() < 0.5,
                "",
            )
            date, origin = day(rng.randint(1, 9)), Origin("", 0)
            captures.add_revisit(
                Revisit("", "", "", origin, "", "", date, date, "", reference, "", {})
            )
            asked.append((reference, date))
        captures.flush()
        lists.append(Listed(tmp_path / str(number), captures.figures))
        lists[-1].path.write_bytes(captures.data)
    found = Matching(tmp_path / "matching")
    matches = [row for rows in found.matches(lists, lists) for row in rows.tolist()]
    for (identity, source, offset, skip, fate), each in zip(matches, asked, strict=True):
        right = {(e["origin"], e["is_success"]) for e in acceptable(originals, *each)}
        assert bool(identity) == bool(right)
        if identity:
            assert (
                Origin(found.sources[source].file, offset, skip),
                not found.fates[fate],
            ) in right


@pytest.mark.parametrize(
    "written",
    [
        "3I42H3S6NNFQ2MSVX7XZKYAYSCX5QBYJ",
        "SHA-1:3i42h3s6nnfq2msvx7xzkyayscx5qbyj",
        "sha1:da39a3ee5e6b4b0d3255bfef95601890afd80709",
    ],
)
def test_a_digest_has_one_form(written):
    assert normal_digest(written) == "sha1:3I42H3S6NNFQ2MSVX7XZKYAYSCX5QBYJ"
