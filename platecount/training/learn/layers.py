"""Building blocks of the surveyor and the classifier."""

from torch import Tensor, nn


def block(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, (kernel - stride + 1) // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class Residual(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.change = nn.Sequential(block(channels, channels // 2), block(channels // 2, channels))

    def forward(self, features: Tensor) -> Tensor:
        change: Tensor = self.change(features)
        return features + change
