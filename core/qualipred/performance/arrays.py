"""The array type of a profile's fields, and the logit scale that rates are modelled on."""

from typing import Annotated, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import PlainSerializer, PlainValidator


def _from_json(value: Any) -> NDArray[np.float64]:
    try:
        return np.array(value, dtype=np.float64)
    except TypeError as error:
        raise ValueError("not an array of numbers") from error


Array = Annotated[NDArray[np.float64], PlainValidator(_from_json), PlainSerializer(lambda a: a.tolist())]
"""Floats, stored in JSON as nested lists with null for NaN."""

Z_95 = 1.959964


def rounded(values: ArrayLike, digits: int = 6) -> Array:
    """Keep a few significant digits, so that a profile is small and predicts the same once saved."""
    array = np.asarray(values, dtype=np.float64)
    return np.array([float(f"{value:.{digits}g}") for value in array.ravel()]).reshape(array.shape)


def logit(rate: ArrayLike) -> Array:
    bounded = np.clip(rate, 1e-9, 1 - 1e-9)
    return np.log(bounded / (1 - bounded))


def expit(value: ArrayLike) -> Array:
    return 1 / (1 + np.exp(-np.clip(value, -30, 30)))
