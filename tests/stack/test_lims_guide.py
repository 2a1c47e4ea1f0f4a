"""Runs the examples of docs/lims.md. They are here because the stack brings grpcurl."""

import os
import re
import subprocess
import sys
from pathlib import Path

from deploy.local.stack import HOST, TOOLS
from platecount_common.roles import Role
from tests.support import plate

GUIDE = (Path(__file__).parents[2] / "docs/lims.md").read_text("utf-8")


def test_every_example_runs(stack, tmp_path):
    (tmp_path / "plate.jpg").write_bytes(plate())
    environment = os.environ | {
        "URL": f"http://{HOST}:{stack.http_ports['gateway']}",
        "ADDRESS": stack.address("gateway"),
        "TOKEN": stack.token(Role.TECHNICIAN),
        "PATH": f"{os.environ['PATH']}:{TOOLS / 'env/bin'}",
    }

    def run(language, *command):
        script = "\n".join(re.findall(rf"```{language}\n(.*?)```", GUIDE, re.DOTALL))
        return subprocess.check_output(
            [*command, script], cwd=tmp_path, env=environment, text=True, timeout=60
        )

    # Once from curl and once from grpcurl.
    assert run("sh", "bash", "-ec").count('"text": "6.0 \u00d7 10³ CFU/g"') == 2
    assert (tmp_path / "MILK-1.pdf").read_bytes().startswith(b"%PDF")
    assert "plate.counted MILK-1" in run("python", sys.executable, "-c")
