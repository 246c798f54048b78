"""What a prune leaves of the events and tracks that it cuts through."""

import numpy as np

from mvsum.model.result import Result

_SAMPLE_SECONDS = 3600
"""The furthest that a frame can lie from its nearest sample."""


def move_best_frames(result: Result, cutoffs: list[float]) -> None:
    """In memory, give each whose best frame precedes its camera's cutoff the best one that does not."""
    cut = np.array(cutoffs)
    ranking = {name: column.copy() for name, column in result.columns("analyses").items()}
    tracks = {name: column.copy() for name, column in result.columns("tracks").items()}
    boxes = result.columns("boxes")
    if tracks:
        is_left = boxes["start"] >= cut[boxes["camera"]]
        low = cut[tracks["camera"]]
        for row in np.flatnonzero((tracks["time"] < low) & (tracks["end"] > low)):
            if len(own := np.flatnonzero(is_left & (boxes["track"] == tracks["id"][row]))):
                best = own[boxes["quality"][own].argmax()]
                for name, source in [("time", "start"), ("box", "box"), ("quality", "quality")]:
                    tracks[name][row] = boxes[source][best]
            else:
                tracks["time"][row] = low[row]

    low, is_moved = cut[ranking["camera"]], np.zeros(len(ranking["item"]), bool)
    for row in np.flatnonzero(
        ranking["is_event"] & (ranking["start"] < low + _SAMPLE_SECONDS) & (ranking["end"] > low)
    ):
        camera, event = ranking["camera"][row], ranking["event"][row]
        footage = result.footage(camera)
        samples = footage.samples
        first, stop = np.searchsorted(samples.time, [low[row], ranking["end"][row]])
        if first == len(samples.time) or (
            ranking["sample"][row] >= first and ranking["time"][row] >= low[row]
        ):
            continue
        ids = tracks["id"][(tracks["event"] == event) & (tracks["camera"] == camera)] if event else []
        if len(ids) and len(own := np.flatnonzero(is_left & np.isin(boxes["track"], ids))):
            times, frame = np.unique(boxes["start"][own], return_inverse=True)
            time = times[[np.bincount(frame, boxes["quality"][own]).argmax()]]
            shown = boxes["box"][own[boxes["start"][own] == time]]
            box = np.append(shown[:, :2].min(axis=0), shown[:, 2:].max(axis=0))
        elif first < stop:
            time, box = samples.time[[first + samples.activity[first:stop].argmax()]], np.full(4, np.nan)
        else:
            continue
        sample = max(footage.sample_at(time)[0], first)
        is_moved[row] = ranking["time"][row] < low[row]
        if is_moved[row]:
            ranking["time"][row], ranking["box"][row] = time[0], box
        ranking["sample"][row] = sample if is_moved[row] else first
    # Within an item, a frame that the analysis chose beats one that stands in for it.
    order = np.lexsort((is_moved, ranking["item"]))
    result.tables |= {"analyses": {name: column[order] for name, column in ranking.items()}, "tracks": tracks}
