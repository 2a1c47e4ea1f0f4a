"""A model version: ONNX files and their settings, in Triton's layout, named by their content."""

import hashlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from platecount_common.errors import StateError

TEACHER = "teacher"
NETWORKS = ("surveyor", "detector", "classifier", TEACHER)
"""Only a model that gives second opinions has the last."""
SETTINGS_FILE = "bundle.json"


class _Frozen(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", protected_namespaces=(), serialize_by_alias=True
    )


class SecondOpinion(_Frozen):
    """When the teacher searches a plate too, and how much its answer weighs."""

    doubtful_scores: tuple[float, float]
    doubtful_share: float
    """Of the sure colonies."""
    weight: float


class SearchSettings(_Frozen):
    """How the detector searches a photo. Lengths are pixels at the working scale."""

    survey_side: int
    dish_pixels: int
    tile: int
    overlap: int
    coarse_reduction: int
    candidate_score: float
    duplicate_iou: float
    pinpoint_width: float
    pinpoint_score: float
    pinpoint_number: int
    pinpoint_share: float
    pinpoint_zoom: float
    least_dish_share: float
    least_dish_fit: float
    decoder: Literal["yolo", "centres"] = "yolo"
    size_step: int = 320
    """Tiles are padded to a multiple of this."""
    second_opinion: SecondOpinion | None = None


class Thresholds(_Frozen):
    """How postproc turns scores into verdicts."""

    classifier_weight: float
    score: float
    unsure_margin: float
    close_classes: float
    agar_radius: float = Field(alias="agar_reach")
    """Where the agar ends, as a share of the dish's radius."""


class TriageSettings(_Frozen):
    """When a person must look. Shares are of the agar."""

    map_level: float
    """The likelihood from which a cell of the surveyor's maps counts."""
    confluent_share: float
    glare_share: float
    cut_off_share: float
    edge_blur: float
    brightness: float
    dish_fit: float
    colony_pixels: float
    dish_pixels: float
    dish_pixels_for_zero: float
    unsure_share: float
    unsure_number: int
    doubt_score: float
    unexplained_share: float
    unexplained_ratio: float
    crowded_share: float
    merged_iou: float
    merged_share: float
    """Of the colonies."""
    merged_number: int
    mislabelled_share: float = 0.1
    """Of the colonies, going by the probabilities of their species."""


class Settings(_Frozen):
    classes: tuple[str, ...]
    search: SearchSettings
    thresholds: Thresholds
    triage: TriageSettings

    @property
    def networks(self) -> tuple[str, ...]:
        return NETWORKS if self.search.second_opinion else NETWORKS[:-1]


def shipped_models() -> Path:
    """Beside the packages in a wheel, and at the top of a checkout."""
    in_wheel = Path(__file__).parents[2] / "platecount_models"
    return in_wheel if in_wheel.is_dir() else Path(__file__).parents[4] / "model_repository"


def triton_version(onnx: bytes) -> str:
    """Triton numbers its versions. A number made from the content lets no other file answer."""
    return str(int(hashlib.sha256(onnx).hexdigest()[:7], 16) + 1)


@dataclass(frozen=True)
class Bundle:
    folder: Path
    version: str
    settings: Settings
    onnx: dict[str, Path] = field(compare=False)

    @classmethod
    def load(cls, folder: Path | None = None) -> "Bundle":
        folder = folder or shipped_models()
        try:
            settings = Settings.model_validate_json((folder / SETTINGS_FILE).read_bytes())
        except (OSError, ValidationError) as error:
            raise StateError(f"{folder} is not a platecount model: {error}") from error
        # Without the defaults, so that a setting added later leaves every model's name as it is.
        digest = hashlib.sha256(settings.model_dump_json(exclude_defaults=True).encode())
        onnx = {}
        for network in settings.networks:
            paths = list((folder / network).glob("*/model.onnx"))
            content = paths[0].read_bytes() if len(paths) == 1 else b""
            if not content or paths[0].parent.name != triton_version(content):
                raise StateError(f"the {network} in {folder} is missing or has been altered")
            digest.update(content)
            onnx[network] = paths[0]
        return cls(folder, digest.hexdigest()[:12], settings, onnx)

    def require(self, version: str) -> None:
        if version != self.version:
            raise StateError(f"model {version!r} was asked for, but {self.version} is loaded")
