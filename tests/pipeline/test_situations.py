import zlib

import pytest
from one_cluster import one_cluster
from situations import SITUATIONS


@pytest.fixture(scope="module")
def client():
    with one_cluster() as client:
        yield client


@pytest.mark.parametrize("name", SITUATIONS)
def test_every_subject_is_outlined_once_and_nothing_else(tmp_path, client, name):
    seed = 100 + zlib.crc32(name.encode()) % 100  # so that the situations differ in scene
    situation = SITUATIONS[name](tmp_path / "footage", seed)
    assert situation.faults(situation.summarize(tmp_path / "store", client).to_json()) == [], f"seed {seed}"
