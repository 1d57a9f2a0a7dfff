"""The two main models as anyone would first write them: stock Keras layers, float32, nothing tuned."""

from typing import Any

import keras
from keras import layers, ops


def squash(vectors: Any) -> Any:
    norm2 = ops.sum(ops.square(vectors), axis=-1, keepdims=True)
    return vectors * norm2 / (1 + norm2) / ops.sqrt(norm2 + 1e-7)


class Capsules(keras.Layer):
    def __init__(self, count: int, rounds: int) -> None:
        super().__init__()
        self.count, self.rounds = count, rounds

    def build(self, shape: Any) -> None:
        self.matrices = self.add_weight(shape=(self.count, shape[2], 8, shape[3]))

    def call(self, capsules: Any) -> Any:
        predictions = ops.einsum("ntia,jiba->ntjib", capsules, self.matrices)

        def outputs(priors: Any) -> Any:
            return squash(ops.einsum("ntji,ntjib->ntjb", ops.softmax(priors, axis=2), predictions))

        priors = ops.zeros_like(predictions[..., 0])
        for _ in range(self.rounds - 1):
            priors += ops.einsum("ntjb,ntjib->ntji", outputs(priors), predictions)
        return outputs(priors)


def chain(x: Any, *steps: Any) -> Any:
    for step in steps:
        x = step(x)
    return x


def rescapsnet(n_classes: int) -> keras.Model:
    def gated() -> list[Any]:
        def gate(maps: Any) -> Any:
            return maps[..., :64] * ops.sigmoid(maps[..., 64:])

        return [layers.Conv2D(128, 3, padding="same"), gate, layers.BatchNormalization()]

    inputs = keras.Input((240, 64))
    x = ops.expand_dims(inputs, -1)
    for _ in range(3):
        residual = chain(x, *gated(), layers.ReLU(), layers.Dropout(0.2), *gated(), layers.Dropout(0.2))
        x = chain(x + residual, layers.MaxPooling2D(), layers.ReLU())
    frames = chain(
        x,
        layers.Conv2D(64, 3, (1, 2), "same", activation="relu"),
        layers.Reshape((30, 64, 4)),
        squash,
        layers.BatchNormalization(),
        layers.Dropout(0.5),
        Capsules(n_classes, rounds=3),
        layers.Reshape((30, 8 * n_classes)),
        layers.BatchNormalization(),
        layers.Bidirectional(layers.GRU(64, reset_after=False, return_sequences=True)),
        layers.Dense(n_classes, "sigmoid"),
    )
    return keras.Model(inputs, ops.sum(ops.softmax(frames, axis=1) * frames, axis=1))


def capsnet_late(n_classes: int) -> keras.Model:
    inputs = keras.Input((256, 40))

    def branch(frames: int, pooling: Any) -> Any:
        x = ops.expand_dims(inputs, -1)
        for filters in (4, 16):
            convolution = layers.Conv2D(filters, (frames, 3), padding="same", activation="relu")
            x = chain(x, convolution, layers.Dropout(0.2), layers.BatchNormalization(), pooling((1, 2)))
        primary = [layers.Conv2D(112, 3, padding="same"), layers.Dropout(0.2), layers.Reshape((256, 70, 16))]
        return chain(x, *primary, squash, layers.BatchNormalization())

    poolings = {3: layers.AveragePooling2D, 5: layers.MaxPooling2D, 7: layers.MaxPooling2D}
    joined = layers.Concatenate(axis=2)([branch(*settings) for settings in poolings.items()])
    events = Capsules(n_classes + 1, rounds=2)(joined)
    return keras.Model(inputs, ops.sqrt(ops.sum(ops.square(events), axis=-1) + 1e-7))


PLAIN = {"rescapsnet": rescapsnet, "capsnet-late": capsnet_late}
