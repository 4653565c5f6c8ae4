"""The `riskbounds` command, with a module for each subcommand."""
