"""The one error of the add-on."""


class ExportError(Exception):
    """A fault in the scene or the arguments. The message says how to mend it."""
