"""The one family of errors that the front ends print."""


class QualipredError(Exception):
    """A failure whose message names the file, the cause and the remedy."""


class InputError(QualipredError):
    """A file or an option cannot be used as given."""


class MissingDetector(InputError):
    """This install has no face detector. The front ends offer to download it."""


class Cancelled(QualipredError):
    """The user stopped the work."""


class SavedElsewhere(QualipredError):
    """An output could not be written where it was wanted, and is kept under another name."""
