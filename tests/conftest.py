import pytest
from hypothesis import settings

import training  # noqa: F401 (it sets how torch's threads wait, which must happen before torch is imported)

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def _feature_cache_outside_the_users_home(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DEBRISLAB_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield
