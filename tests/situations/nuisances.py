"""Two people pass, and they are the only events. The controls have no nuisance."""

from situations.expectation import Situation, situation
from situations.take import Take


def _filmed(folder, take):
    return Situation(folder, take.two_walkers().film(folder / "yard.mp4"))


def _night(seed):
    take = Take(seed, noise=3)
    return take.dim(take.between(0.28, 0.42))


@situation
def control_day(folder, seed):
    return _filmed(folder, Take(seed))


@situation
def control_infrared(folder, seed):
    return _filmed(folder, Take(seed, infrared=True))


@situation
def control_night(folder, seed):
    return _filmed(folder, _night(seed))


@situation
def headlights(folder, seed):
    return _filmed(folder, _night(seed).add("headlights"))


@situation
def moths(folder, seed):
    return _filmed(folder, Take(seed, infrared=True).dim(0.6).add("insects"))


@situation
def spider_web(folder, seed):
    return _filmed(folder, Take(seed, infrared=True).dim(0.6).add("web"))


@situation
def cloud_shadows(folder, seed):
    return _filmed(folder, Take(seed).add("clouds"))


@situation
def sun_and_shade(folder, seed):
    return _filmed(folder, Take(seed).add("sun"))


@situation
def wind_shake(folder, seed):
    return _filmed(folder, Take(seed).add("shake"))


@situation
def water(folder, seed):
    return _filmed(folder, Take(seed).add("water"))


@situation
def cloth(folder, seed):
    return _filmed(folder, Take(seed).add("cloth"))


@situation
def balloon(folder, seed):
    return _filmed(folder, Take(seed).add("balloon"))


@situation
def rain_on_the_lens(folder, seed):
    return _filmed(folder, Take(seed, rain=True).dim(0.8).add("drops"))


@situation
def swinging_door(folder, seed):
    return _filmed(folder, Take(seed).add("door"))
