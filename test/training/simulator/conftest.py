import pytest

from emc_gaze_training.simulator import make_person


@pytest.fixture(scope="session")
def head(shared):
    return shared / "data/head"


@pytest.fixture(scope="session")
def person(head):
    return make_person("test", head=head, skin_tone="light", lid_shape="creased", glasses=False, plain=True)
