"""The entry points: analyze footage, submit it as a job, or open what a store holds."""

import os
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from mvsum.analysis import Analysis
from mvsum.model.errors import MvsumError, UsageError
from mvsum.model.progress import Progress, reporter
from mvsum.model.result import Result
from mvsum.model.times import When
from mvsum.storage import Store

if TYPE_CHECKING:
    from distributed import Client

    from mvsum.graph import Request
    from mvsum.stages.recognizer import Recognizer

Location = str | os.PathLike[str]
Function = Callable[[Any], Any]


def analyze(
    inputs: Location | Sequence[Location],
    store: Location = "mvsum.zarr",
    *,
    client: "Client | str | None" = None,
    workers: int | None = None,
    method: str = "default",
    settings: Mapping[str, Any] | None = None,
    start: When | None = None,
    end: When | None = None,
    cameras: str | Sequence[str] | None = None,
    timezone: str | None = None,
    recognize: bool = False,
    model: Location | Sequence[Location] | None = None,
    detector: Function | None = None,
    describe: Function | None = None,
    progress: bool | Progress | None = None,
) -> Analysis:
    """Analyze video files, folders or a network file into `store`, a path or an s3:// URL.

    The work runs on `client`, a Dask client or a scheduler's address, or else on an embedded cluster of
    `workers`. `settings` override the preset `method` by dotted name. `start`, `end` and `cameras` narrow
    the input before it is decoded. Whatever the store already holds is not computed again.

    `recognize` names subjects with pretrained models, which `model` may choose. `detector` and `describe`
    are functions of an RGB picture that take their places: the first returns a list of (box, label, score),
    and the second a vector.
    """
    from mvsum import graph
    from mvsum.cluster import jobs
    from mvsum.stages.recognizer import build_recognizer

    report = reporter(progress)
    recognizer = build_recognizer(recognize, model, detector, describe, client is None, report)
    request = _request(inputs, method, settings, start, end, cameras, timezone, report, recognizer)
    opened = Store.open(store, create=True)
    return Analysis(Result(opened, jobs.run(graph.run, request, opened, client, workers, report)))


def submit(
    inputs: Location | Sequence[Location],
    store: Location,
    *,
    client: "Client | str",
    method: str = "default",
    settings: Mapping[str, Any] | None = None,
    start: When | None = None,
    end: When | None = None,
    cameras: str | Sequence[str] | None = None,
    timezone: str | None = None,
    recognize: bool = False,
    model: Location | Sequence[Location] | None = None,
    detector: Function | None = None,
    describe: Function | None = None,
    progress: bool | Progress | None = None,
) -> str:
    """Like `analyze`, but return a job id at once. The job runs to its end with this process gone."""
    from mvsum import graph
    from mvsum.cluster import jobs
    from mvsum.stages.recognizer import build_recognizer

    report = reporter(progress)
    recognizer = build_recognizer(recognize, model, detector, describe, False, report)
    request = _request(inputs, method, settings, start, end, cameras, timezone, report, recognizer)
    return jobs.submit(graph.run, request, Store.open(store, create=True), client)


def open(store: Location) -> Analysis:
    """The last completed analysis in `store`. A summary of a period draws on the earlier ones too."""
    opened = Store.open(store)
    key = opened.latest()
    if key is None:
        raise MvsumError(
            f"{opened.url}: no analysis in this store has been completed; analyze the footage again"
        )
    return Analysis(Result(opened, key), spans_store=True)


def _request(
    inputs: Location | Sequence[Location],
    method: str,
    overrides: Mapping[str, Any] | None,
    start: When | None,
    end: When | None,
    cameras: str | Sequence[str] | None,
    timezone: str | None,
    report: Progress,
    recognizer: "Recognizer | None" = None,
) -> "Request":
    from mvsum.graph import Request
    from mvsum.inputs.scan import scan
    from mvsum.settings import build

    build(method, overrides)  # a mistyped setting is reported before a large archive is listed
    found = scan(inputs, start=start, end=end, cameras=cameras, timezone=timezone)
    for line in found.grouping():
        report.note(line)
    settings = build(method, {**found.network.settings, **(overrides or {})})
    if recognizer and settings.ranking.candidates != "activity":
        raise UsageError(
            "recognition names tracked subjects, and the paper's method ranks frames without any"
        )
    return Request(found.network, settings, recognizer)
