"""The command's exit statuses."""

AS_DECLARED, NOT_AS_DECLARED, BAD_USAGE, INTERRUPTED = 0, 1, 2, 130
