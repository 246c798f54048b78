"""Subjects that are easily lost, merged or counted twice."""

from functools import partial

from mvsum.synthetic.overlay import Overlay
from mvsum.synthetic.pen import Pen
from mvsum.synthetic.scene import FAR_HEIGHT
from mvsum.synthetic.walker import clothes_of
from situations import figures
from situations.expectation import Situation, situation
from situations.take import Take


@situation
def in_turn_through_a_door(folder, seed):
    """Six people, each of whom comes out before the last has gone."""
    take, start = Take(seed), 3.0
    left, right = take.scene.doors[take.rng.integers(len(take.scene.doors))]
    door = (left + right) / 2
    for _ in range(6):
        near = take.between(0.3, 0.38)
        edge = 1 + take.beyond(near) if door < 0.5 else -take.beyond(near)
        places = [left - take.beyond(FAR_HEIGHT), door, edge]
        times = [start, start + 0.5, start + take.between(6, 7)]
        take.walk(times, places, [FAR_HEIGHT, FAR_HEIGHT, near], doorway=(*times[:2], left, right))
        start += take.between(2.8, 4)
    return Situation(folder, take.film(folder / "door.mp4"))


@situation
def at_once_and_apart(folder, seed):
    """Each comes in from one side, and goes back."""
    take = Take(seed, 24)
    start = take.between(5, 9)
    for side, inward in ((0, 1), (1, -1)):
        height, begin = take.between(0.18, 0.32), start + take.between(0, 1)
        edge, turn = side - inward * take.beyond(height), side + inward * take.between(0.22, 0.32)
        take.walk([begin, begin + 3, begin + 4, begin + 7], [edge, turn, turn, edge], height)
    return Situation(folder, take.film(folder / "yard.mp4"))


@situation
def two_who_cross(folder, seed):
    take = Take(seed, 24)
    start, height = take.between(5, 9), take.between(0.2, 0.3)
    take.cross(start, height=height, leftward=True)
    take.cross(start + take.between(-1, 1), height=height * take.between(1.03, 1.12), leftward=False)
    return Situation(folder, take.film(folder / "yard.mp4"))


@situation
def companions(folder, seed):
    """A pair, a step apart, and later someone alone."""
    take = Take(seed)
    start, height, leftward = take.between(4, 7), take.between(0.24, 0.32), take.rng.random() < 0.5
    take.cross(start, 8, height, leftward)
    take.cross(start + take.between(0.45, 0.65), 8, height * take.between(0.92, 1.08), leftward)
    take.cross(take.between(21, 25))
    one, other, alone = take.film(folder / "yard.mp4")
    return Situation(folder, [one + other, alone])


@situation
def sits_for_a_minute(folder, seed):
    take = Take(seed, 84)
    height, sits = take.between(0.26, 0.36), take.between(7, 10)
    rises, feet = sits + take.between(60, 64), take.scene.feet(height)
    entry, seat, way_out = take.either(
        -take.beyond(height), take.between(0.35, 0.65), 1 + take.beyond(height)
    )
    width, rows = take.scenario.size

    def stool(picture, _):
        pen = Pen(picture, (height * rows,) * 2, (seat * width, feet * rows))
        for box in ((-0.24, -0.25, 0.24, -0.2), (-0.2, -0.2, -0.16, 0), (0.16, -0.2, 0.2, 0)):
            pen.box(*box, (104, 78, 54))

    take.overlays.append(Overlay(stool, behind=True))
    person = take.walk([sits - 4, sits], [entry, seat], height, "sitter").person
    draw, facing = partial(figures.seated, clothes_of(person, seed)), 1 if entry < seat else -1
    take.figure("sitter", draw, figures.SEATED, [sits, rises], [seat, seat], height, feet, facing)
    take.walk([rises, rises + 4], [seat, way_out], height, "sitter")
    return Situation(folder, take.film(folder / "yard.mp4"))


@situation
def short_clip_filled(folder, seed):
    """A doorbell's few seconds, with someone close to it from the first frame to the last."""
    take = Take(seed, 3 + seed % 3, rate=10)
    places = take.either(take.between(0.25, 0.4), take.between(0.55, 0.7))
    height = take.between(1.1, 1.5)
    take.walk([0, take.scenario.seconds], places, height, feet=height + take.between(0.02, 0.1))
    return Situation(folder, take.film(folder / "bell.mp4"))


@situation
def parked_van(folder, seed):
    """A van parks and someone passes it. In a file of four hours later it leaves."""
    morning, noon = Take(seed, 44), Take(seed, 24, part=1)
    draw = partial(figures.van, ((232, 232, 228), (58, 84, 142), (164, 48, 44))[seed % 3])
    entry, spot, way_out = morning.either(-0.25, morning.between(0.35, 0.65), 1.25)
    height, parks, leaves = morning.between(0.2, 0.26), morning.between(9, 12), noon.between(10, 14)
    size = height, morning.scene.feet(0.8 * height)
    morning.figure("van arriving", draw, figures.VAN, [parks - 4, parks, 44], [entry, spot, spot], *size)
    morning.cross(morning.between(28, 32), height=1.15 * height)
    noon.figure("van leaving", draw, figures.VAN, [0, leaves, leaves + 4], [spot, spot, way_out], *size)
    events = morning.film(folder / "drive_20250602_090000.mp4") + noon.film(
        folder / "drive_20250602_130000.mp4"
    )
    return Situation(folder, events)


@situation
def dark_animals(folder, seed):
    """Under weak infrared, a large dark animal ambles past, and later a cub of about ten pixels' height."""
    take = Take(seed, 50, infrared=True)
    draw, feet = partial(figures.animal, (take.between(26, 44),) * 3), take.between(0.7, 0.88)
    for name, start, seconds, height in (
        ("adult", take.between(3, 6), 20, take.between(0.11, 0.15)),
        ("cub", take.between(31, 34), 12, take.between(0.048, 0.06)),
    ):
        places = take.either(-height / 2, 1 + height / 2)
        take.figure(name, draw, figures.ANIMAL, [start, start + seconds], places, height, feet)
    return Situation(folder, take.dim(take.between(0.45, 0.6)).film(folder / "yard.mp4"))


@situation
def unrelated_busy_cameras(folder, seed):
    """Someone is nearly always in each view, so every walker coincides with one in the other."""
    events = []
    for view, name in enumerate(("square", "station")):
        take = Take(seed, 40, view)
        start, leftward = take.between(1, 3), take.rng.random() < 0.5
        while start < 31:
            take.cross(start, take.between(6.5, 7.5), leftward=leftward)
            start += take.between(3.5, 5.5)
        events += take.film(folder / f"{name}.mp4")
    return Situation(folder, events)
