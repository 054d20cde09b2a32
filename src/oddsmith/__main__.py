"""Lets `python -m oddsmith` run the command."""

import sys

from oddsmith.cli.command import main

sys.exit(main())
