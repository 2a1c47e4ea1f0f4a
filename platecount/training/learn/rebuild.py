"""Rebuilds the shipped model: `make models`."""

import time
from pathlib import Path
from typing import Annotated

import cv2
import typer

from platecount.core import photo_files
from platecount.training import scene_stream
from platecount.training.learn import crops, detector, surveyor
from platecount.training.photo_labels import labelled_photos
from platecount.training.real_scenes import RealScenes
from platecount.training.render.dice import Dice
