import pytest
from handmade import make_yard


@pytest.fixture(scope="session")
def yard(tmp_path_factory):
    """Shared by many tests, which must leave its sources alone."""
    return make_yard(tmp_path_factory.mktemp("yard"))
