"""The release number, which the package, the command and the build all read from here."""

VERSION = "0.1.0"
