"""`python -m simmel` is the `simmel` command."""

from simmel.cli.app import main

main()
