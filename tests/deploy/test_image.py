"""The Dockerfile and Compose, as far as they can be tried with no engine."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from contextlib import ExitStack
from importlib.metadata import version

import pytest

import platecount
from deploy.local.stack import Stack
from deploy.local.tools import HOST, KUBERNETES
from tests.deploy.containers import Container, local_ports
from tests.deploy.manifests import ROOT, Manifests, containers, image_settings
from tests.support import eventually, plate, run


def compose(*files, **environment):
    flags = [f"--file={ROOT / 'deploy/compose' / file}" for file in files]
    command = [KUBERNETES / "docker-compose", *flags, "config", "--format=json"]
    project = json.loads(subprocess.check_output(command, env=os.environ | environment))
    return project["services"]["platecount"], project.get("secrets", {})


def test_the_build_context_gives_the_whole_wheel(tmp_path):
    rules = (ROOT / ".dockerignore").read_text().splitlines()
    assert "*" in rules
    for name in (rule[1:] for rule in rules if rule.startswith("!")):
        copy = shutil.copytree if (ROOT / name).is_dir() else shutil.copyfile
        (tmp_path / name).parent.mkdir(exist_ok=True)
        copy(ROOT / name, tmp_path / name)
    subprocess.check_call(
        [sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-c", "requirements.lock", "."],
        cwd=tmp_path,
    )
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        names = wheel.namelist()
    assert sum(name.endswith("model.onnx") for name in names) == 4
    assert "platecount_gateway/transport/app/index.html" in names


def test_the_manifests_name_this_version_and_the_images_own_user(tmp_path):
    pods, image = Manifests.render("cpu", tmp_path).pods.values(), image_settings()
    ours = {each["image"] for pod in pods for each in containers(pod) if "command" not in each}
    assert ours == {f"platecount:{version('platecount')}"} == {compose("compose.yaml")[0]["image"]}
    assert {pod["spec"]["securityContext"]["runAsUser"] for pod in pods} == {int(image["USER"])}


def test_the_image_does_not_serve_a_network_unencrypted_unless_told_to():
    image = image_settings()
    assert "PLATECOUNT_PLAINTEXT" not in image["ENV"]
    service, _ = compose("compose.yaml")
    assert {port["host_ip"] for port in service["ports"]} == {HOST}


@pytest.mark.parametrize("files", [["compose.yaml"], ["compose.yaml", "tls.yaml"]])
def test_the_compose_service_becomes_healthy_and_counts(files, tmp_path, monkeypatch):
    stack = Stack(tmp_path)
    service, secrets = compose(
        *files, TLS_CERTIFICATE=str(stack.tls.certificate), TLS_KEY=str(stack.tls.key)
    )
    mounts = {volume["target"]: tmp_path / volume["source"] for volume in service["volumes"]}
    mounts |= {
        each["target"]: secrets[each["source"]]["file"] for each in service.get("secrets", [])
    }
    ports = local_ports([50050, *(port["target"] for port in service["ports"])])
    container = Container(ports, mounts)
    kind, *command = service["healthcheck"]["test"]
    check = container.launch(command, {})

    def is_healthy():
        done = subprocess.run(check.command, env=check.environment, capture_output=True)
        return done.returncode == 0

    assert kind == "CMD"
    assert not is_healthy()
    with ExitStack() as running:
        running.push(stack)
        stack.run("compose", container.launch_our_image(service["command"], service["environment"]))
        eventually(is_healthy)
        made = run("token", "create", "lims", "--role=technician", f"--data-dir={mounts['/data']}")
        if secrets:
            monkeypatch.setenv("PLATECOUNT_CA_FILE", str(stack.tls.authority))
        result = platecount.count(
            plate(), server=f"{HOST}:{ports[50051]}", token=made.stdout.strip()
        )
        assert result.count == pytest.approx(60, rel=0.1)
