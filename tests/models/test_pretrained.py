"""The pretrained models, which `.ci/recognize` tests. They need the extra and a download."""

import shutil

import numpy as np
import pytest
from situations.take import Take

import mvsum
from mvsum.cluster.functions import ship
from mvsum.model.kinds import KINDS
from mvsum.model.progress import Silent
from mvsum.stages.recognizer import DESCRIBER, DETECTOR, build_recognizer
from mvsum.tasks.recognition.pretrained import Model


def built(*models):
    return build_recognizer(True, models, None, None, True, Silent())


def test_walkers_are_people_by_name_and_from_folders_with_no_network(tmp_path, monkeypatch):
    Take(1).two_walkers().film(video := tmp_path / "walkers.mp4")
    built()
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    folders = [shutil.copytree(Model(name).folder(), tmp_path / name) for name in (DESCRIBER, DETECTOR)]
    tables = []
    for model in (None, folders):
        result = mvsum.analyze(video, tmp_path / "store", recognize=True, model=model, workers=1).result
        tables.append(
            {name: own[result.tracks.subject > 0] for name, own in result.columns("recognitions").items()}
        )
    assert [KINDS[kind] for kind in tables[0]["kind"]] == ["person", "person"]
    assert np.array_equal(tables[0]["descriptor"], tables[1]["descriptor"])
    one, other = tables[0]["descriptor"].astype(float)
    assert one @ one == pytest.approx(1, abs=0.01) and one @ other < 0.95


def test_a_folder_that_is_no_model_is_refused(tmp_path):
    with pytest.raises(mvsum.UsageError, match="no such folder"):
        built(tmp_path / "absent")
    with pytest.raises(mvsum.UsageError, match="no model of transformers"):
        built(tmp_path)
    shutil.copy(Model(DETECTOR).folder() / "config.json", tmp_path)
    with pytest.raises(mvsum.UsageError, match="safetensors"):
        built(tmp_path)
    with pytest.raises(mvsum.UsageError, match="the same job"):
        built(DETECTOR, DETECTOR)


def test_a_network_of_the_users_is_keyed_by_its_weights():
    import torch

    def key(seed):
        torch.manual_seed(seed)
        return ship(torch.nn.Linear(3, 2), "f").key

    assert key(1) == key(1) != key(2)
