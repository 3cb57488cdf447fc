import contextlib
import os
import shutil
import signal
from pathlib import Path

import pytest
from common import MODEL, command
from distributed import Client, LocalCluster, WorkerPlugin

import tilesim

VARY = {
    "matrix.rows": "4..32:x2",
    "matrix.cols": "4..32:x2",
    "vector.lanes": "8..64:x2",
    "scratchpad.size": "8KiB..64KiB:x2",
}


@pytest.fixture
def client():
    shutil.copy(MODEL, "model.tflite")
    with (
        LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        ) as cluster,
        Client(cluster) as connected,
    ):
        Path("empty").mkdir()
        connected.run(os.chdir, "empty")
        yield connected


def commands_rows():
    flags = [word for key, values in VARY.items() for word in ("--vary", f"{key}={values}")]
    return command("sweep", "model.tflite", *flags, "--csv", "-")


def test_a_cluster_gives_the_commands_rows(client):
    for executor in (client, client.get_executor()):
        result = tilesim.sweep("model.tflite", VARY, executor=executor)
        assert len(result.rows) == 256 and result.to_csv() == commands_rows()


def test_it_does_so_too_when_a_worker_is_killed_half_way(client):
    class KillOne(WorkerPlugin):
        """The first worker to begin its 64th task dies there, with the results that it holds."""

        begun = 0

        def transition(self, key, start, finish, **_):
            self.begun += finish == "executing"
            if self.begun == 64:
                with contextlib.suppress(FileExistsError):
                    killed.touch(exist_ok=False)
                    os.kill(os.getpid(), signal.SIGKILL)

    killed = Path("killed").absolute()
    client.register_plugin(KillOne())
    result = tilesim.sweep("model.tflite", VARY, executor=client, chunksize=1)
    assert killed.exists() and result.to_csv() == commands_rows()
