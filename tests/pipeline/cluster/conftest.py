import pytest
from kills import summary_of
from servers import Saboteur

import mvsum
from mvsum.synthetic.network import make_network


@pytest.fixture(scope="session")
def small_network(tmp_path_factory):
    """Three cameras of two units each."""
    folder = tmp_path_factory.mktemp("network") / "footage"
    make_network(folder, cameras=3, seconds=120, events=4, size=(192, 108), rate=3)
    return folder


@pytest.fixture(scope="session")
def expected(small_network):
    """Its summary from an undisturbed run on the embedded cluster."""
    store = small_network.with_name("expected.zarr")
    mvsum.analyze(small_network, store=store, workers=1, progress=False)
    keyframes, problems = summary_of(store)
    assert keyframes and not problems
    return keyframes, problems


@pytest.fixture
def saboteur(tmp_path_factory, monkeypatch):
    """For the embedded cluster of this process, and through `.env` of any other."""
    saboteur = Saboteur(tmp_path_factory.mktemp("saboteur"))
    monkeypatch.setenv("SABOTEUR", str(saboteur.folder))
    monkeypatch.syspath_prepend(saboteur.path)
    yield saboteur
    saboteur.reset()
