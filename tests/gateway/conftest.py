from dataclasses import replace
from datetime import timedelta

import pytest

from platecount.server.local import local_pipeline
from platecount_common.roles import Role
from platecount_common.storage.folder import FolderStore
from platecount_gateway.database import Database, sqlite_url
from platecount_gateway.lims.dependencies import Dependencies
from platecount_gateway.pipeline.uploads import Uploads
from tests.client import Client


@pytest.fixture(scope="session")
def admin(server):
    return Client(server, server.token(Role.ADMIN))


@pytest.fixture(scope="session")
def technician(admin):
    return admin.person("technician")


@pytest.fixture(scope="session")
def reviewer(admin):
    return admin.person("reviewer")


@pytest.fixture(scope="session")
def pipeline(bundle):
    return local_pipeline(bundle)


@pytest.fixture
def deps(pipeline, tmp_path):
    """Records in this process, with no background work, so that a test takes each step itself."""

    store = FolderStore(tmp_path / "data/objects")
    database = Database(sqlite_url(tmp_path / "data"))
    yield Dependencies(
        database,
        Uploads(store, timedelta(hours=1)),
        replace(pipeline, detector=replace(pipeline.detector, store=store)),
    )
    database.close()
