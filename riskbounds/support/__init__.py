"""Errors, files, options and the machine. Nothing here knows of losses or claims."""
