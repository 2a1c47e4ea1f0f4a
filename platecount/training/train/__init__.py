"""Trains and exports the models. The only package that needs the `train` extra."""

import os

# Ultralytics reports usage, and installs packages by itself, unless it believes it is offline.
os.environ["YOLO_OFFLINE"] = "true"
os.environ["YOLO_AUTOINSTALL"] = "false"
os.environ.setdefault("YOLO_VERBOSE", "false")
