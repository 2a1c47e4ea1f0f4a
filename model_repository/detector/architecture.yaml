# An Ultralytics model file: YOLOv8's three-level head on about a quarter of YOLOv8n's arithmetic.
# Plain residual blocks and ReLU run faster on a CPU than C2f and SiLU. There is no SPPF, so a
# detection depends on its surroundings alone and not on where the tile ends.
nc: 1
reg_max: 1
activation: torch.nn.ReLU(True)

backbone:
  - [-1, 1, Conv, [24, 6, 4, 1]] # stride 4
  - [-1, 1, Conv, [24, 3, 1]]
  - [-1, 1, Conv, [48, 3, 2]] # stride 8
  - [-1, 1, Bottleneck, [48]]
  - [-1, 1, Conv, [64, 3, 2]] # stride 16
  - [-1, 2, Bottleneck, [64]]
  - [-1, 1, Conv, [96, 3, 2]] # stride 32
  - [-1, 2, Bottleneck, [96]]

head:
  - [-1, 1, Conv, [48, 1, 1]]
  - [-1, 1, nn.Upsample, [None, 2, nearest]]
  - [[-1, 5], 1, Concat, [1]]
  - [-1, 1, Conv, [64, 1, 1]]
  - [-1, 1, Bottleneck, [64]]
  - [-1, 1, Conv, [32, 1, 1]]
  - [-1, 1, nn.Upsample, [None, 2, nearest]]
  - [[-1, 3], 1, Concat, [1]]
  - [-1, 1, Conv, [48, 1, 1]]
  - [-1, 1, Conv, [32, 3, 1]]
  - [[17, 12, 7], 1, Detect, [nc]]
