"""Bounding boxes of the objects in a busy photo, from the open-vocabulary detector OWL-ViT."""

from collections.abc import Collection, Sequence
from functools import cache

import cv2
import numpy as np

from sketchspace.common.types import Array
from sketchspace.features.blocks import Rows
from sketchspace.features.cache import cached, filling
from sketchspace.imaging.boxes import Box, overlap
from sketchspace.imaging.raster import squashed
from sketchspace.networks.encoder import encoder
from sketchspace.networks.weights import OWLVIT, Backbone

DETECTOR = Backbone.recorded(OWLVIT)
MOST_OBJECTS, _KEPT_PROPOSALS = 12, 4
# It needs names to look for, and also finds much that is only like one of them. Broad ones alone
# will not do: a giraffe scores lower as an "animal" than the trees behind it do as trees.
_NAMES = """
person, child, doll, statue, robot, animal, dog, cat, horse, cow, sheep, goat, pig, deer, camel,
giraffe, zebra, elephant, bear, lion, tiger, monkey, fox, rabbit, squirrel, rat, bird, duck,
chicken, owl, parrot, penguin, fish, shark, dolphin, turtle, frog, snake, lizard, crab, shell,
insect, butterfly, bee, spider, plant, potted plant, tree, flower, mushroom, fruit, apple,
banana, orange, vegetable, food, bread, cake, pizza, sandwich, vehicle, car, truck, bus,
tractor, bicycle, motorcycle, train, boat, ship, airplane, helicopter, balloon, cart, building,
house, church, tower, bridge, tent, fountain, door, sign, traffic light, flag, furniture, chair,
couch, bench, stool, dining table, coffee table, desk, bed, cabinet, shelf, lamp, rug, pillow,
picture, mirror, clock, vase, candle, appliance, oven, refrigerator, sink, toilet, fan, machine,
television, laptop, phone, camera, speaker, tool, hammer, knife, scissors, pen, weapon, gun,
musical instrument, guitar, piano, drum, toy, teddy bear, kite, ball, racket, skateboard,
clothing, dress, shoe, hat, helmet, glasses, watch, jewelry, bag, suitcase, umbrella, box,
basket, bottle, cup, teapot, pot, bowl, plate, spoon, book
"""
NAMES = tuple(name.strip() for name in _NAMES.split(","))
_SIDE = 640
_SMALLEST, _LARGEST = 0.01, 0.6
_LEAST_LOGIT, _MOST_IOU = -3.0, 0.5


def detect(rgb: Array, precisions: Collection[str]) -> list[Box]:
    """The boxes of the likeliest objects, best first."""
    queries, network = _queries(DETECTOR, NAMES, tuple(precisions)), encoder(DETECTOR, precisions)
    (seen,) = network.pictures([squashed(rgb, _SIDE)], to_end=True)
    return best_boxes(*network.detections(seen["last"], queries))


def best_boxes(boxes: Array, logits: Array) -> list[Box]:
    """Non-maximum suppression, by (boxes, names) logits, of boxes cut to the picture."""
    starts, ends = np.clip([boxes[:, :2], boxes[:, :2] + boxes[:, 2:]], 0, 1)
    boxes, areas = np.hstack([starts, ends - starts]), (ends - starts).prod(axis=1)
    scores = np.exp(logits.max(axis=1)) * (areas >= _SMALLEST) * (areas <= _LARGEST)
    kept = cv2.dnn.NMSBoxes(boxes.tolist(), scores.tolist(), np.exp(_LEAST_LOGIT), _MOST_IOU)
    return [tuple(boxes[n].tolist()) for n in kept[:MOST_OBJECTS]]


def merged(proposed: Sequence[Box], detected: Sequence[Box]) -> list[Box]:
    """The most distinct proposals stay, since the detector overlooks what it does not expect."""
    sure = detected[: MOST_OBJECTS - _KEPT_PROPOSALS]
    missed = _apart(proposed[:_KEPT_PROPOSALS], sure)
    return [*missed, *_apart(detected, missed)][:MOST_OBJECTS]


def _apart(boxes: Sequence[Box], others: Sequence[Box]) -> list[Box]:
    return [box for box in boxes if all(overlap(box, other) < _MOST_IOU for other in others)]


@cache
def _queries(detector: Backbone, names: tuple[str, ...], precisions: tuple[str, ...]) -> Array:
    """Kept on disk too, so that the text tower runs once on a machine."""

    def compute(_: list[int]) -> list[Rows]:
        network = encoder(detector, precisions, text=True)
        return [network.texts([f"a photo of a {name}" for name in names])]

    with filling():
        return cached((detector, names), [np.zeros(0)], compute)[0]["pooled"]
