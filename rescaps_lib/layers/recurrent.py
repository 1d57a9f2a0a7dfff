"""The BiGRU of Eqs. 9–11."""

from keras import layers


def bigru(units: int, activation: str = "tanh", merge: str = "concat") -> layers.Bidirectional:
    """A GRU that reads forwards and one that reads backwards, joined by "concat" (Eq. 11) or "mul".

    The reset gate acts before the recurrent product, as in the papers' code. Keras's default is after it.
    """
    gru = layers.GRU(units, activation=activation, reset_after=False, return_sequences=True)
    return layers.Bidirectional(gru, merge_mode=merge)
