"""Labelled plates on disk, in the formats that laboratories have."""

from platecount.training.datasets.formats.yolo import read_labels
from platecount.training.datasets.plates import Dataset, Labelled
from platecount.training.datasets.reading import read_dataset, read_split
from platecount.training.datasets.writing import YoloWriter

__all__ = ["Dataset", "Labelled", "YoloWriter", "read_dataset", "read_labels", "read_split"]
