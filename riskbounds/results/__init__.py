"""What a check found: the records, the witnesses, and both as text."""
