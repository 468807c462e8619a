class InputError(Exception):
    """Input that cannot be used as a whole. The message names the cause, and is shown to the user as it is."""
