import os

import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, deadline=None, database=None, max_examples=200)
settings.load_profile("quick")


@pytest.fixture(autouse=True, scope="session")
def private_environment(tmp_path_factory):
    """No test may use the developer's key, downloads or proxy. The cache is shared, since filling it is slow."""
    os.environ.pop("GOBOT_OGS_API_KEY", None)
    os.environ["GOBOT_DATA_DIR"] = str(tmp_path_factory.mktemp("data"))
    os.environ["no_proxy"] = "127.0.0.1"
