"""One window of sightings through the paper's stages: proximities, MM embedding, FISTA selection."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from mvsum.tasks.events.appearance import unlikeness
from mvsum.tasks.events.sightings import CANDIDATES, Kind, Sightings
from mvsum.tasks.solvers.embedding import EmbeddingSettings, embed, kernel
from mvsum.tasks.solvers.proximity import distances, gaussian, slh
from mvsum.tasks.solvers.selection import SelectionSettings, select

APPEARANCE_SIGMA = 0.65
ATTESTED_LENIENCE = 0.5
VAGUE_LENIENCE = 2.0
LONG_SECONDS = 11.0
IN_STEP = 0.65
SCENE_SIGMA = 8.0
"""Grey levels, as a root mean square over the palette."""
RELATED_SIGMA = 18.0
RELATED = 0.12
SLACK_SECONDS = 1.0
MATCH_FLOOR = 0.2
COVERED = 0.17
"""A representative covers the sightings whose kernel value to it is at least this."""
UNRELATED = 0.02
KERNEL_POWER = 0.5
START_SPACING_SECONDS = 4.0
QUALITY_POWER = 0.5


@dataclass(frozen=True)
class Representatives:
    """One row a sighting."""

    leader: np.ndarray
    """The row of the representative that covers it."""
    weight: np.ndarray
    """That representative's importance."""
    closeness: np.ndarray
    """Its kernel value to that representative: how surely it is a repeat."""
    position: np.ndarray
    """(n, 2): the embedding's two principal axes."""


def find_representatives(
    sightings: Sightings,
    overlap: np.ndarray,
    embedding: EmbeddingSettings,
    selection: SelectionSettings,
    without: str = "",
) -> Representatives:
    """`sightings` are on the shared timeline, and `overlap` is `Alignment.overlap`.

    `without` leaves out "slh", "mm" or "fista", to measure what it adds.
    """
    near = proximities(sightings, overlap, use_slh=without != "slh")
    # A sighting's candidates are one another's nearest neighbours, which gives the embedding its scale.
    joint = np.kron(near, np.ones((CANDIDATES, CANDIDATES)))
    points = _start(sightings, embedding.dimensions)
    if without == "mm":
        similar = joint
    else:
        np.fill_diagonal(joint, 0)
        points = embed(joint / joint.sum(), embedding, start=points).points
        similar = kernel(points)
        # Q fixes only ratios, so nearness is measured against that of a sighting's own two candidates.
        own = np.repeat(np.sqrt(similar.diagonal(1)[::CANDIDATES]), CANDIDATES)
        similar = np.minimum(similar / np.outer(own, own), 1)
    leader, weight, closeness = _cover(
        similar, sightings.quality.ravel(), selection, use_fista=without != "fista"
    )
    return Representatives(leader, weight, closeness, principal_plane(points[::CANDIDATES]))


def principal_plane(points: np.ndarray) -> np.ndarray:
    centred = np.pad(points - points.mean(axis=0), ((0, 0), (0, 1)))
    return centred @ np.linalg.eigh(centred.T @ centred)[1][:, :-3:-1]


def proximities(sightings: Sightings, overlap: np.ndarray, use_slh: bool = True) -> np.ndarray:
    """Equation 4 over sightings: Gaussian within a view, SLH between views."""
    kind, camera = sightings.kind, sightings.camera
    one_view = camera[:, None] == camera
    palette = sightings.palette.astype(np.float64)
    apart = distances(palette, palette) / np.sqrt(palette.shape[1])
    # Pictures that merely resemble each other stay two, but each lowers the other's weight in equation 6.
    same_picture = np.maximum(gaussian(apart, SCENE_SIGMA), RELATED * gaussian(apart, RELATED_SIGMA))
    # A picture that comes back is a repeat whenever it does. A look-alike visitor is another event.
    pictures = np.isin(kind, (Kind.SCENE, Kind.EMPTY))
    near = same_picture * (pictures[:, None] & (kind[:, None] == kind))

    lengths = sightings.end - sightings.start
    shared = np.minimum.outer(sightings.end, sightings.end) - np.maximum.outer(
        sightings.start, sightings.start
    )
    together = np.clip((shared + SLACK_SECONDS) / (np.minimum.outer(lengths, lengths) + SLACK_SECONDS), 0, 1)
    near *= np.where(one_view, 1, together)
    subjects = kind <= Kind.CROWD
    i, j = np.nonzero((together > 0) & ~one_view & subjects[:, None] & subjects)
    monochrome = sightings.monochrome[i] | sightings.monochrome[j]
    distance = unlikeness(sightings.colours[i], sightings.colours[j], monochrome)
    real, attested = overlap[camera[i], camera[j]].T
    # Cameras known to overlap are forgiven more difference in looks. Without colour, that knowledge is all.
    sigma = APPEARANCE_SIGMA * (1 + ATTESTED_LENIENCE * attested)
    sigma *= np.where(sightings.vague[i] | sightings.vague[j], VAGUE_LENIENCE, 1)
    in_step = (shared[i, j] + SLACK_SECONDS) / (lengths[i] + lengths[j] - shared[i, j] + SLACK_SECONDS)
    # Long presences seldom begin and end together by chance.
    sigma *= np.where((shared[i, j] >= LONG_SECONDS) & (in_step >= IN_STEP), VAGUE_LENIENCE, 1)
    timing = np.sqrt(together[i, j] * np.sqrt(in_step)) * np.where(monochrome, attested * np.sqrt(in_step), 1)
    near[i, j] = gaussian(distance / sigma, 1) * timing * real

    if use_slh:
        linked = (near * ~one_view > MATCH_FLOOR / 4).any(axis=1)
        paired = near * one_view
        for first, second in combinations(np.unique(camera[linked]), 2):
            block = np.ix_(linked & (camera == first), linked & (camera == second))
            # SLH says which sightings pair off; the Gaussian keeps a doubtful pair weaker than a sure one.
            paired[block] = slh(near[block], MATCH_FLOOR) * near[block]
        near = np.maximum(paired, paired.T)
    np.fill_diagonal(near, 1)
    return near


def _start(sightings: Sightings, dimensions: int) -> np.ndarray:
    """Scattered points, drawn together where they are near in time."""
    rng = np.random.default_rng(len(sightings.start))
    middles = (sightings.start + sightings.end) / 2
    pull = gaussian(np.abs(middles[:, None] - middles), START_SPACING_SECONDS)
    own = rng.standard_normal((len(middles), dimensions))
    points = np.repeat(30 * (pull @ own) / pull.sum(axis=1, keepdims=True) + own, CANDIDATES, axis=0)
    return points + 0.05 * rng.standard_normal(points.shape)


def _cover(
    similar: np.ndarray, quality: np.ndarray, settings: SelectionSettings, use_fista: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Choose representatives until every sighting is covered by one.

    Equation 6 is solved in the embedding's kernel space, with each candidate scaled by its quality, so
    that of several views of one event the best reconstructs the others most cheaply. One solve leaves
    out small events, so what it covered is removed and the rest solved again.
    """
    count = len(similar) // CANDIDATES
    between = similar.reshape(count, CANDIDATES, count, CANDIDATES).mean(axis=(1, 3))
    np.fill_diagonal(between, 1)
    features = np.where(similar >= UNRELATED, similar, 0) ** KERNEL_POWER
    np.fill_diagonal(features, 1)
    features *= (quality[:, None] + 1e-6) ** QUALITY_POWER / np.linalg.norm(features, axis=1, keepdims=True)
    chosen: list[int] = []
    weights = np.zeros(count)
    open_rows = np.ones(count, bool)
    while open_rows.any():
        rows = np.repeat(open_rows, CANDIDATES)
        left = features[np.ix_(rows, rows)]
        found = np.zeros(len(rows))
        found[rows] = np.linalg.norm(left, axis=1) * (select(left, settings).weights if use_fista else 1)
        importance = found.reshape(count, CANDIDATES).sum(axis=1)
        # Whatever a later solve finds ranks below all that the earlier ones did.
        if chosen:
            importance *= weights[chosen].min() / (2 * importance.sum() + 1e-12)
        for row in np.argsort(-importance, kind="stable")[: max(1, np.count_nonzero(importance))]:
            if open_rows[row]:
                chosen.append(row)
                weights[row] = importance[open_rows & (between[row] >= COVERED)].sum()
                open_rows &= between[row] < COVERED
    leader = np.array(chosen)[np.argmax(between[chosen], axis=0)]
    return leader, weights[leader], between[chosen].max(axis=0)
