# The detector for every plate: MobileNetV4-Conv-Small as far as stride 16 (Apache-2.0).
backbone:
  name: mobilenetv4_conv_small.e2400_r224_in1k
  layers: [conv_stem, bn1, blocks.0, blocks.1, blocks.2]
  outputs: [blocks.0, blocks.1, blocks.2]
neck: [32, 48, 48]
