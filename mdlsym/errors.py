"""The errors that users see. Each message names its cause."""


class InputError(ValueError):
    """Input that cannot be used."""


class ReadError(InputError):
    """A formula or declaration that cannot be read without guessing."""


class ShapeError(ReadError):
    """Operands whose shapes do not fit."""


class OutOfReach(InputError):
    """A well-formed request that lies outside the calculus or a target language."""
