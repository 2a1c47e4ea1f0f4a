"""A server with species, for the tests that run without PyTorch."""

import json
import shutil

from platecount_common.models.bundle import SETTINGS_FILE, shipped_models
from tests.support import RunningServer, unique


def species_server(folder):
    """The shipped networks always answer with the first class, so every colony is unknown."""
    model = shutil.copytree(shipped_models(), folder / "model")
    settings = json.loads((model / SETTINGS_FILE).read_text())
    settings["classes"] = ["unknown", "E_coli", "S. aureus"]
    (model / SETTINGS_FILE).write_text(json.dumps(settings))
    return RunningServer(folder, f"--model={model}")


def sample_of(admin, *classes):
    toml = f'name = "{unique("m")}"\nbased_on = "iso-7218-2007"\n[classes]\n'
    toml += "".join(f'"{name}" = []\n' for name in classes)
    return admin.new_sample({"method": admin.PutMethod(toml=toml)["name"]})
