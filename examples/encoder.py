"""A Hugging Face model as an encoder: --features examples/encoder.py:ResNet"""

import numpy as np
import torch
from transformers import AutoModel

MEAN, SPREAD = np.float32([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])  # ImageNet's.


class ResNet:
    name, version = "resnet-18", 1

    def __init__(self):
        self.network = AutoModel.from_pretrained("microsoft/resnet-18").eval()

    @torch.no_grad()
    def photos(self, images):
        pixels = (np.float32([image.resize((224, 224)) for image in images]) / 255 - MEAN) / SPREAD
        return self.network(torch.from_numpy(pixels).permute(0, 3, 1, 2)).pooler_output.flatten(1)

    sketches = photos
