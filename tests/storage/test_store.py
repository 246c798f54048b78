import json
import os
import pickle
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import s3fs
import zarr
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as npst
from servers import s3_server

from mvsum.storage import Store, StoreError, is_store
from mvsum.storage.arrays import DATA_TYPES
from mvsum.storage.records import KINDS, Kind
from mvsum.tasks.decode.coarsening import coarsened

pytestmark = pytest.mark.filterwarnings("error::zarr.errors.ZarrUserWarning")

FRAMES = np.random.default_rng(0).integers(0, 256, (5, 6, 8, 3), np.uint8)
SHAPES = npst.array_shapes(min_dims=1, max_dims=4, min_side=0, max_side=4)
ARRAYS = npst.arrays(st.sampled_from(sorted(DATA_TYPES)), SHAPES) | npst.arrays(
    "uint8", npst.array_shapes(min_dims=4, max_dims=4, min_side=0, max_side=4), fill=st.nothing()
)


@pytest.fixture(scope="module")
def s3(tmp_path_factory):
    with s3_server(tmp_path_factory.mktemp("s3")) as env:
        yield env


@pytest.fixture(params=["disk", "s3"])
def store(request, tmp_path, monkeypatch):
    if request.param == "disk":
        yield Store.open(tmp_path / "store", create=True)
        return
    for name, value in request.getfixturevalue("s3").items():
        monkeypatch.setenv(name, value)
    s3fs.S3FileSystem.clear_instance_cache()
    yield Store.open(f"s3://test/{tmp_path.name}/a [store]*", create=True)
    s3fs.S3FileSystem.clear_instance_cache()


@pytest.fixture
def local(tmp_path):
    store = Store.open(tmp_path / "store", create=True)
    store.write("units", "k", {"frames": FRAMES}, {})
    return store


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@settings(max_examples=80, derandomize=True, deadline=None, database=None)
@given(ARRAYS)
def test_any_array_reads_back_here_and_in_zarr_python(tmp_path_factory, array):
    store = Store.open(tmp_path_factory.getbasetemp() / "round-trips", create=True)
    store.write("units", "k", {"values": array}, {})
    group = zarr.open_group(store.url, mode="r")["units/k"]
    for found in (store.arrays("units", "k")["values"], group[group.attrs["arrays"]["values"]["node"]][...]):
        np.testing.assert_array_equal(found, array, strict=True)


def test_a_record_from_writing_to_deleting(store):
    assert is_store(store.url) and store.latest() is None and not store.has("units", "k")
    meta = {"end": float("inf"), "name": "entrée \udcff", "count": np.int64(3)}
    store.write("units", "k", {"frames": FRAMES, "times": np.arange(10.0)[::-2]}, meta)
    store.write("units", "k2", {}, {})
    store.set_latest("k")

    store = pickle.loads(pickle.dumps(store))
    assert store.missing("units", ["k", "k2", "k3"]) == {"k3"}
    assert store.metas("units", ["k", "k3"]) == {"k": meta} and store.latest() == "k"
    assert store.arrays("units", "k", ["times"])["times"].tolist() == [9, 7, 5, 3, 1]
    np.testing.assert_array_equal(store.arrays("units", "k", rows=slice(2, 4))["frames"], FRAMES[2:4])

    store.delete("units", "k")
    store.delete("units", "k")
    assert store.missing("units", ["k", "k2"]) == {"k"}
    Store.open(f"{store.url}/units/k", create=True)  # which succeeds only if no file is left there
    store.delete("units", "k")
    with pytest.raises(StoreError, match="units/k is missing"):
        store.arrays("units", "k")


def test_writers_of_one_record_never_mix(store):
    def write_then_read(number):
        store.write("units", "k", {"a": np.full(number + 1, number), "b": np.full(3, number)}, {})
        found = store.arrays("units", "k")
        return len(set(np.concatenate([found["a"], found["b"]])))

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(write_then_read, range(16))) == {1}


def test_a_folder_of_other_files_is_refused(store):
    store.write("units", "k", {"frames": FRAMES}, {})
    with pytest.raises(StoreError, match="holds other files"):
        Store.open(f"{store.url}/units", create=True)
    with pytest.raises(StoreError, match="no mvsum store"):
        Store.open(f"{store.url}/absent")
    assert store.keys("units") == ["k"] and not is_store(f"{store.url}/units")


def test_another_format_is_refused_and_untouched(local, tmp_path):
    root = tmp_path / "store/zarr.json"
    root.write_text(root.read_text().replace('"format":2', '"format":3'))
    before = files_in(tmp_path)
    with pytest.raises(StoreError, match="has format 3"):
        Store.open(local.url, create=True)
    assert is_store(local.url) and files_in(tmp_path) == before


def test_a_file_is_no_store(tmp_path):
    (tmp_path / "video.mp4").write_text("footage")
    assert not is_store(tmp_path / "video.mp4")
    with pytest.raises(StoreError, match=r"video\.mp4"):
        Store.open(tmp_path / "video.mp4", create=True)


def test_many_may_create_one_store_at_once(tmp_path):
    with ThreadPoolExecutor(8) as pool:
        stores = list(pool.map(lambda n: Store.open(tmp_path / str(n // 8), create=True), range(80)))
    assert len({store.url for store in stores}) == 10


@pytest.mark.parametrize("files_written", range(5))
def test_an_interrupted_record_is_absent(local, monkeypatch, files_written):
    arrays, replace, allowed = (
        {"frames": FRAMES, "zeros": np.zeros(4)},
        os.replace,
        iter(range(files_written)),
    )

    def fill_up(source, target):
        if next(allowed, None) is None:
            raise OSError(28, "No space left on device")
        replace(source, target)

    with monkeypatch.context() as patch, pytest.raises(StoreError, match="No space left"):
        patch.setattr(os, "replace", fill_up)
        local.write("units", "new", arrays, {})
    assert not local.has("units", "new")
    local.write("units", "new", arrays, {})
    np.testing.assert_array_equal(local.arrays("units", "new")["frames"], FRAMES)


@pytest.mark.parametrize(
    "damage",
    [
        lambda chunk: chunk.unlink(),
        lambda chunk: chunk.write_bytes(b""),
        lambda chunk: chunk.write_bytes(chunk.read_bytes()[:-9]),
        lambda chunk: chunk.write_bytes(chunk.read_bytes()[:50] + b"flip" + chunk.read_bytes()[54:]),
        lambda chunk: chunk.write_bytes(bytes(chunk.stat().st_size)),
        lambda chunk: (chunk.parents[1] / "zarr.json").write_text("{"),
    ],
)
def test_damage_is_an_error_and_never_zeros(local, tmp_path, damage):
    damage(next(tmp_path.rglob("c.0*")))
    with pytest.raises(StoreError, match=r"units/k is .*damaged"):
        local.arrays("units", "k")


@pytest.mark.parametrize(
    "change", [{"node": "../../../outside"}, {"data_type": "object"}, {"shape": [10**12]}]
)
def test_a_listing_is_not_trusted(local, tmp_path, change):
    path = tmp_path / "store/units/k/zarr.json"
    document = json.loads(path.read_text())
    entry = document["attributes"]["arrays"]["frames"]
    shutil.copytree(path.parent / entry["node"], tmp_path / "outside")
    entry.update(change)
    path.write_text(json.dumps(document))
    with pytest.raises(StoreError):
        local.arrays("units", "k")


def test_keys_and_links_cannot_lead_outside(local, tmp_path):
    shutil.move(tmp_path / "store/units", tmp_path / "outside")
    (tmp_path / "store/units").symlink_to(tmp_path / "outside")
    before = files_in(tmp_path / "outside")
    for kind, key in [("units", "k"), ("shots", "../../outside/k"), ("shots", ".."), ("shots", "")]:
        for action in (local.arrays, local.delete, lambda *name: local.write(*name, {}, {})):
            with pytest.raises(StoreError):
                action(kind, key)
    assert files_in(tmp_path / "outside") == before


def test_objects_are_not_stored(local):
    with pytest.raises(TypeError):
        local.write("units", "objects", {"values": np.array([{}])}, {})


@pytest.mark.parametrize("url", ["s3://id:hunter2@test/store", "s3://test/store?secret=hunter2"])
def test_credentials_in_a_url_are_refused_and_not_repeated(url):
    with pytest.raises(StoreError, match="no credentials") as refusal:
        Store(url)
    assert "hunter2" not in str(refusal.value)


def test_a_file_url_is_its_path(tmp_path):
    path = tmp_path / "entrée 100%"
    assert Store(path.as_uri()).url == Store(path.as_uri().replace("://", "://localhost")).url == str(path)


def test_a_file_that_windows_holds_open_is_replaced_once_it_is_free(local, monkeypatch):
    replace, refusals = os.replace, [PermissionError(13, "Access is denied")] * 2

    def refuse_twice(source, target):
        if refusals:
            raise refusals.pop()
        replace(source, target)

    monkeypatch.setattr("mvsum.storage.files.REPLACE_PAUSES_SECONDS", [0, 0])
    monkeypatch.setattr(os, "replace", refuse_twice)
    local.set_latest("k")
    assert local.latest() == "k"


def test_rows_are_read_from_their_chunks_alone(local, tmp_path, monkeypatch):
    monkeypatch.setattr("mvsum.storage.arrays.CHUNK_BYTES", 2 * FRAMES[0].nbytes)
    local.write("units", "long", {"frames": FRAMES})
    next((tmp_path / "store/units/long").rglob("c.0.*")).unlink()
    np.testing.assert_array_equal(local.arrays("units", "long", rows=slice(3, 5))["frames"], FRAMES[3:])
    with pytest.raises(StoreError, match="a chunk is missing"):
        local.arrays("units", "long", rows=slice(1, 3))


def test_a_codec_that_a_store_names_is_never_loaded(local, tmp_path):
    path = next((tmp_path / "store/units/k").glob("*/zarr.json"))
    path.write_text(json.dumps(json.loads(path.read_text()) | {"codecs": [{"name": "unheard-of"}]}))
    np.testing.assert_array_equal(local.arrays("units", "k")["frames"], FRAMES)


def test_a_column_added_since_is_read_with_its_stated_value(local, monkeypatch):
    local.write("analyses", "k", {"item": np.arange(2)})
    monkeypatch.setitem(KINDS, "analyses", Kind("table", added={"item": 7, "box": (-1.0, 2.0)}))
    found = local.arrays("analyses", "k")
    assert found["item"].tolist() == [0, 1] and found["box"].tolist() == [[-1, 2]] * 2


def test_a_camera_with_colour_noise_takes_under_80_mb_an_hour(local, tmp_path):
    rng = np.random.default_rng(0)
    frames = (rng.uniform(60, 200, (108, 192, 3)) + rng.normal(0, 2.5, (60, 108, 192, 3))).astype(np.uint8)
    local.write("units", "minute", {"frames": coarsened(frames)}, {})
    assert 60 * sum(map(len, files_in(tmp_path / "store/units/minute").values())) < 80e6
