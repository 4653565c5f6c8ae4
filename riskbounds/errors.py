"""The error of the commands that do not load the engine."""


class Refusal(Exception):
    """A job cannot start or go on. The message names the cause, and is all that the user needs to see."""
