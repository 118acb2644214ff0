from functools import partial

import dump_fixtures
import pytest


@pytest.fixture
def read(tmp_path):
    return partial(dump_fixtures.ingest_files, tmp_path)
