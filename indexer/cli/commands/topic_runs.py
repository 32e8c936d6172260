"""What `search` does with a file of topics."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from indexer.cli.output.console import show_json, show_notice
from indexer.common.errors import SetupError
from indexer.common.settings import OnePath, Texts, absolute, given_settings, setting
from indexer.common.storage import user_path
from indexer.search.request import BasicRequest, RunRequest, SearchRequest

if TYPE_CHECKING:
    from indexer.common.trec import Ranking, Topic
    from indexer.postings.querying.searching import Searcher as PostingsSearcher
    from indexer.search.runs.scoring import Scorer
    from indexer.search.searcher import Searcher

Opened = Callable[[], AbstractContextManager["Searcher | PostingsSearcher"]]
Described = Callable[[], Mapping[str, object]]
"""Gives a server's index for a run's record, once it is open."""

_STDIN, _STDOUT = Path("/dev/stdin"), Path("/dev/stdout")


@dataclass(frozen=True)
class RunFiles:
    SECTION = "Topics and runs"

    topics: OnePath | None = setting(
        None, "FILE", "Search for each topic of a TREC topic file, a table or JSON lines."
    )
    run: OnePath | None = setting(
        None, "FILE", "Where to write the topics' TREC run. Its settings go beside it."
    )
    qrels: OnePath | None = setting(None, "FILE", "Score the run by these judgments.")
    measures: Texts = setting(
        (),
        "NAME",
        "A measure of ir-measures, such as nDCG@20.",
        alias="measure",
        usual="AP, nDCG@10, P@10, R@1000, RR",
    )
    topic_field: Texts = setting(
        (), "NAME", "What to search for: title, description, narrative or a column.", usual="title"
    )
    tag: str = setting("warcdex", "NAME", "The run's name, in its last column.")
    collapse_run: bool = setting(
        False, "", "Keep one hit for an address, and for the same content.", alias="collapse"
    )


def run_topics(
    opened: Opened, request: SearchRequest, files: RunFiles, style: str, index: Described = dict
) -> None:
    """Wrong flags, topics or judgments open no index."""
    from indexer.common.qrels import read_qrels
    from indexer.common.trec import read_topics, record_beside, write_run
    from indexer.search.runs.record import run_record, scores_record
    from indexer.search.runs.scoring import Scorer, without_hits

    topics, run, qrels = _paths(files, style)
    request = _for_run(request, files)
    asked = read_topics(topics, files.topic_field)
    scorer = Scorer([one.id for one in asked], read_qrels(qrels), files.measures) if qrels else None
    hits: dict[str, int] = {}
    with opened() as searcher:
        described, served = _described(searcher, index)
        record = run_record(described, request, asked, topics, files.topic_field, served)
        rankings = _watched(searcher.rank_topics(asked, request), hits, scorer)
        if run:
            write_run(
                run,
                rankings,
                files.tag,
                lambda: record | (scores_record(scorer, qrels) if scorer else {}),
            )
        else:
            for _ in rankings:
                pass

    notices = [*without_hits([id for id, count in hits.items() if not count])]
    notices += scorer.notices() if scorer else ()
    for notice in notices:
        show_notice(f"Warning: {notice}")
    beside = run and record_beside(run)
    if style == "json":
        counts = {"topics": len(hits), "hits": sum(hits.values())}
        written = {"run": run and str(run), "settings_file": beside and str(beside)}
        scored = (
            {"judged_topics": scorer.judged_topics, "scores": scorer.totals()} if scorer else {}
        )
        show_json(counts | written | {"tag": files.tag, "notices": notices} | scored)
        return
    wrote = f"Wrote {run}{f' and {beside}' if beside else ''}. " if run else ""
    judged = f", judged: {scorer.judged_topics:,}" if scorer else ""
    show_notice(f"{wrote}Topics: {len(hits):,}{judged}, hits: {sum(hits.values()):,}.")
    if scorer:
        # Standard output may hold the run.
        (show_notice if run == _STDOUT else print)(_table(files.tag, scorer.totals()))


def _paths(files: RunFiles, style: str) -> tuple[Path, Path | None, Path | None]:
    """Of the topics, the run and the judgments."""
    from indexer.common.trec import check_not_overwritten, check_tag

    def path(typed: OnePath | None, stream: Path) -> Path | None:
        return None if not typed else stream if Path(typed) == Path("-") else user_path(typed)

    topics, qrels = path(files.topics, _STDIN), path(files.qrels, _STDIN)
    run = path(files.run, _STDOUT)
    if not (topics and (run or qrels)):
        given = next(one for one in given_settings(files, RunFiles))
        others = "--run or --qrels" if topics else "--topics"
        raise SetupError(
            f"`{given.alias or given.name}` and {others} go together. "
            "Write --topics FILE with --run FILE, --qrels FILE or both."
        )
    if files.measures and not qrels:
        raise SetupError("--measure needs judgments. Add --qrels FILE.")
    if style not in ("table", "json"):
        raise SetupError(f"--topics takes no --format {style}. Leave it out.")
    if style == "json" and run == _STDOUT:
        raise SetupError("--run - and --json would share the output. Give --run a file.")
    if topics == qrels == _STDIN:
        raise SetupError("--topics - and --qrels - would share the input. Give one a file.")
    check_tag(files.tag)
    if run:
        check_not_overwritten(run, topics=topics, judgments=qrels)
    return topics, run, qrels


def _for_run(request: SearchRequest, files: RunFiles) -> RunRequest:
    if request.text:
        raise SetupError("A run has no place for --text. Leave it out.")
    if files.collapse_run and not request.collapse:
        raise SetupError("--collapse contradicts --no-collapse. Give one of them.")
    return replace(request.for_topics(), collapse=files.collapse_run)


def _described(
    searcher: "Searcher | PostingsSearcher", index: Described
) -> tuple[Mapping[str, object], type[BasicRequest]]:
    """The index, and the settings that it serves."""
    from indexer.search.searcher import Searcher

    if isinstance(searcher, Searcher):
        return index(), SearchRequest
    analysis = searcher.index.analysis
    return {
        "folder": absolute(searcher.index.folder),
        "documents": searcher.index.size,
        "stemmer": analysis.stemmer,
        "full_text": analysis.full_text,
        "ranker": searcher.ranker,
        "all_words": searcher.all_words,
    }, BasicRequest


def _watched(
    rankings: "Iterable[tuple[Topic, Ranking]]", hits: dict[str, int], scorer: "Scorer | None"
) -> "Iterator[tuple[Topic, Ranking]]":
    from indexer.common.trec import as_written

    for topic, ranking in rankings:
        hits[topic.id] = len(ranking)
        if scorer:
            scorer.add(topic.id, as_written(ranking))
        yield topic, ranking


def _table(tag: str, scores: Mapping[str, float]) -> str:
    rows = [("Measure", tag), *((name, f"{value:.4f}") for name, value in scores.items())]
    width = max(len(name) for name, _ in rows)
    return "\n".join(f"{name:{width}}  {value}" for name, value in rows)
