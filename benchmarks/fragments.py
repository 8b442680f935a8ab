"""The fragment hierarchy with its defaults: training on the Caltech faces, and scanning the UIUC cars.

Run it as `python benchmarks/fragments.py`, with the data sets in the folder that NEURONET_DATA names.
"""

import resource
from time import perf_counter

import numpy as np

import neuronet
from neuronet.data.collections import uiuc_cars
from neuronet.experiments.caltech_sets import split
from neuronet.reference.fragments import train_fragment_detector, train_fragments


def main() -> None:
    images, labels = split("faces")[0]
    train_fragments(images[::40], labels[::40], candidates=20, fragments=2, examples=8)  # loads the kernels
    start = perf_counter()
    train_fragments(images, labels)
    seconds, peak = perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"Caltech faces, {len(images)} images: trained in {seconds:.1f} s; the process peaked at {peak:.0f} MB")

    cars, start = uiuc_cars(), perf_counter()
    detector = train_fragment_detector(cars.positives, background=cars.negatives)
    print(f"UIUC cars: trained in {perf_counter() - start:.1f} s")
    scenes = [neuronet.load_image(path) for path in cars.test]
    one_scale = detector.searching(smallest_scale=1, scale_step=16)  # leaves the level of the training size
    for name, searching in (("one scale", one_scale), ("the default scales", detector)):
        start = perf_counter()
        found = [searching.detect(scene, -np.inf) for scene in scenes]
        each, scores = (perf_counter() - start) / len(scenes), neuronet.score(found, list(cars.test.values()))
        print(f"  {name}: recall at equal error {scores.equal_error_recall:.1%}, {each * 1000:.0f} ms an image")
        print(f"    at the threshold 0: {scores.at(0).found} of {scores.objects} cars, {scores.at(0).false} false")


if __name__ == "__main__":
    main()
