"""The errors that users see. Each message names its cause."""


class InputError(ValueError):
    """Input that cannot be used."""


class ReadError(InputError):
    """A formula or declaration that cannot be read without guessing."""


class ShapeError(ReadError):
    """Operands whose shapes do not fit."""


class OutOfReach(InputError):
    """A well-formed request that lies outside the calculus or a target language."""


class Inaccurate(OutOfReach):
    """Code that would have few or no correct digits in part of its domain."""


class AccuracyWarning(UserWarning):
    """Generated code that misses its accuracy target."""
