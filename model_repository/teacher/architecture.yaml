backbone:
  name: convnext_atto.d2_in1k
  layers: [stem, stages.0, stages.1, stages.2]
  outputs: [stages.0, stages.1, stages.2]
neck: [32, 64, 96]
