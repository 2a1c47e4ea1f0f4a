import pytest

from tests.scenarios import play_a_lims, submit_through_kills
from tests.support import RunningServer, run


@pytest.mark.parametrize("transport", ["http", "grpc"])
def test_a_lims_goes_from_worklist_to_report(server, transport):
    play_a_lims(server, transport)


def test_acknowledged_plates_survive_kills(tmp_path):
    with RunningServer(tmp_path, lease_seconds=1) as server:
        submit_through_kills([server], lambda _: (server.kill(), server.start()), 30)
    assert run("audit", "verify", "--data-dir", server.data_dir).returncode == 0
