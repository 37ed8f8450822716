import queue
import shutil
import threading
from types import SimpleNamespace

import pytest
from review.study import write_offline, write_study

from frame_wildlife.review import open_desk, serve


@pytest.fixture(scope="session")
def study_once(tmp_path_factory):
    return write_study(tmp_path_factory.mktemp("study") / "zebras.db")


@pytest.fixture
def study(study_once, tmp_path):
    """The planted catalogue, for the test to change."""
    return shutil.copy(study_once, tmp_path / "zebras.db")


@pytest.fixture(scope="session")
def offline_once(study_once):
    return write_offline(study_once)


@pytest.fixture(scope="session")
def app():
    """Gives the address of one running app, which then serves the catalogue that is asked for."""
    served, addresses = SimpleNamespace(), queue.Queue()

    def address(catalog):
        served.catalog = catalog
        if "address" not in vars(served):
            arguments = (lambda: open_desk(served.catalog), 0, lambda url, _: addresses.put(url))
            threading.Thread(target=serve, args=arguments, daemon=True).start()
            served.address = addresses.get(timeout=60)
        return served.address

    return address
