"""Parses the command line into options, and refuses options that cannot be combined."""

from __future__ import annotations

import argparse
import re
from collections.abc import Callable, Sequence
from dataclasses import fields, replace
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple, NoReturn

from oddsmith.dialects.reader import DIALECTS
from oddsmith.limits import Limits
from oddsmith.report.formats import FORMATS
from oddsmith.report.tables import MOST_DIGITS
from oddsmith.runner.timed_estimates import usual_limits
from oddsmith.source import printable
from oddsmith.version import VERSION

VIEW_NAMES = ("exactly", "at-least", "at-most", "summary")
ENDINGS = {".txt": "text", ".md": "markdown", ".htm": "html"} | {
    f".{name}": name for name in FORMATS
}
"""The output format for each file extension."""
_MOST_JOBS = 1_024
"""The most worker processes, so that a mistyped `--jobs` cannot start an unbounded number."""
_STARTS_WITH_MINUS = re.compile(r"-(?:[\d( \[]|d[\d%f({])", re.IGNORECASE)
_EXAMPLES = """\
examples:
  oddsmith "4d6 keep highest 3"                  one mechanic, as bars
  oddsmith "2d8" "d6+d10" "4d4"                  compare several in one table
  oddsmith "n d6 count 6 for n in 1..5"          sweep the size of a pool
  oddsmith "2d8" "d6+d10" -o chart.svg           save a chart (or .html, .md, .csv, .json)
  oddsmith 4d6kh3 --roll 6                       roll the dice
  oddsmith game.dice --set players=4             run a file, with a parameter
  oddsmith game.dice "check(2d8)"                use the file's definitions
  oddsmith new.dice --against old.dice           show what has changed
  oddsmith                                       the REPL, where :help explains the language
"""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"oddsmith: {printable(message)}\nFor the options, run: oddsmith --help\n")


def _whole_number(least: int, most: int | None = None) -> Callable[[str], int]:
    """Returns an argparse type for a whole number from `least` to `most`."""

    def read(text: str) -> int:
        if not re.fullmatch(r"\d{1,30}", text) or not least <= int(text) <= (most or int(text)):
            span = f"from {least} " + (f"to {most}" if most else "up")
            raise argparse.ArgumentTypeError(f"needs a whole number {span}, not {text!r}")
        return int(text)

    return read


def _positive(text: str) -> Fraction:
    if not re.fullmatch(r"(\d*\.)?\d{1,30}([eE][-+]?\d{1,3})?", text) or not Decimal(text):
        raise argparse.ArgumentTypeError(f"needs a number above 0, not {text!r}")
    return Fraction(Decimal(text))


class Effort(NamedTuple):
    """The size of a simulation: either a number of trials or a number of seconds."""

    trials: int | None
    seconds: float | None

    def __str__(self) -> str:
        return f"{self.trials:,} trials" if self.trials else f"{self.seconds:g} s of trials"


def effort_in(text: str) -> Effort:
    """Parses the argument of `--simulate`, such as `1000` or `10s`."""
    if re.fullmatch(r"0*[1-9]\d{0,29}", text):
        return Effort(int(text), None)
    if (time := re.fullmatch(r"((?:\d{0,9}\.)?\d{1,9}) ?s", text.lower())) and float(time[1]):
        return Effort(None, float(time[1]))
    raise argparse.ArgumentTypeError(
        f"needs a whole number from 1 up, or a time such as 10s, not {text!r}"
    )


def limits_for(options: argparse.Namespace, effort: Effort | None) -> Limits:
    """Returns the default limits for this effort, overridden by any that the options set."""
    limits = dict(options.limit, seconds=options.timeout, tolerance=options.tolerance)
    usual = usual_limits(effort.seconds if effort else None)
    return replace(usual, **{name: value for name, value in limits.items() if value})


def _setting(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (equals and name.strip().isidentifier() and value.strip()):
        raise argparse.ArgumentTypeError(f"needs NAME=VALUE, not {text!r}")
    return name.strip(), value


def _limit(text: str) -> tuple[str, int]:
    name, value = _setting(text)
    known = [limit.name for limit in fields(Limits) if limit.name not in ("seconds", "tolerance")]
    if name not in known:
        raise argparse.ArgumentTypeError(f"the limits are {', '.join(known)}")
    return name, _whole_number(1)(value)


def _parser() -> _Parser:
    """Returns the parser for all the options. A default is shown in parentheses in its help."""
    parser = _Parser(
        prog="oddsmith",
        usage="oddsmith [FILE.dice | -] [MECHANIC ...] [options]",
        description="Exact odds for dice mechanics.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    add = parser.add_argument
    add(
        "inputs",
        nargs="*",
        metavar="INPUT",
        help="a .dice file, - for standard input, or a mechanic",
    )
    add(
        "-i", "--interactive", action="store_true", help="open the REPL with the file's definitions"
    )
    add(
        "--set",
        type=_setting,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="give a parameter",
    )
    add("--against", metavar="FILE", help="show what has changed since this older version")
    add("--from", dest="dialect", type=str.lower, choices=DIALECTS, help="the inputs' notation")
    add("--quiet", action="store_true", help="leave out the notices")
    add("--view", choices=VIEW_NAMES, help="which probabilities to show")
    add("--by", metavar="NAME", help="put this `for` name's values across the columns")
    add("--exact", action="store_true", help="show fractions, not percentages")
    add(
        "--digits",
        type=_whole_number(0, MOST_DIGITS),
        default=2,
        metavar="N",
        help="decimal places (2)",
    )
    add("--format", choices=list(FORMATS), help="the output format (text)")
    add(
        "-o",
        "--output",
        type=Path,
        metavar="FILE",
        help="write to a file; its ending picks the format",
    )
    add(
        "--roll",
        type=_whole_number(1),
        nargs="?",
        const=1,
        metavar="N",
        help="roll real dice, N times",
    )
    add(
        "--simulate", type=effort_in, metavar="N", help="estimate from N trials, or for a time: 10s"
    )
    add(
        "--jobs",
        type=_whole_number(1, _MOST_JOBS),
        metavar="N",
        help="spread the work over N processes",
    )
    add("--seed", type=int, metavar="N", help="repeat a roll or a simulation")
    add("--explain", action="store_true", help="say which technique answered each part")
    add("--blocks", action="store_true", help="explain, and list each compiled loop and game")
    add("--strategy", action="store_true", help="show what best play does at each choice")
    add("--show", metavar="NAMES", help="group a strategy's positions by these, as in a,b")
    add("--all-positions", action="store_true", help="show every row of a strategy")
    add("--watch", action="store_true", help="run again whenever a file is saved")
    add("--timeout", type=_positive, metavar="SECONDS", help="give up after this long (60)")
    add(
        "--tolerance",
        type=_positive,
        metavar="P",
        help="the most probability that an endless roll may leave unlisted (1e-12)",
    )
    add(
        "--limit",
        type=_limit,
        action="append",
        default=[],
        metavar="NAME=N",
        help="set a limit, as in megabytes=2000",
    )
    add("--version", action="version", version=f"oddsmith {VERSION}")
    return parser


def _unambiguous(arguments: Sequence[str]) -> list[str]:
    """Returns the arguments, adjusted so that argparse does not misread a mechanic.

    Otherwise it would take `-d6` for an option, and the `4d6` of `--roll 4d6` for a count.
    """
    words = []
    for previous, word in zip(["", *arguments], arguments, strict=False):
        if previous == "--roll" and not re.fullmatch(r"-?\d+", word):
            words.append("1")
        words.append(" " + word if _STARTS_WITH_MINUS.match(word) else word)
    return words


def _check_against(parser: _Parser, options: argparse.Namespace) -> None:
    """Refuses the options that have no meaning for a comparison of two versions."""
    if options.interactive:
        parser.error("--against needs a file to compare, and no -i; in the REPL, use :against")
    if options.format == "svg":
        parser.error("--against has no chart; use --format html")
    for name in ("roll", "simulate", "strategy", "explain", "view", "by"):
        if getattr(options, name):
            parser.error(f"--against lists changes in exact odds, and cannot go with --{name}")


def read_arguments(arguments: Sequence[str]) -> argparse.Namespace:
    """Returns the options, with implied ones filled in. A usage error exits with status 2."""
    parser = _parser()
    options = parser.parse_intermixed_args(_unambiguous(arguments))
    if options.output and not options.format:
        options.format = ENDINGS.get(options.output.suffix.lower())
        if not options.format:
            parser.error(f"-o needs --format, or a file that ends in one of {' '.join(ENDINGS)}")
    options.format_is_given, options.format = bool(options.format), options.format or "text"
    options.strategy |= options.show is not None or options.all_positions
    options.explain |= options.blocks
    options.interactive = options.interactive or not options.inputs
    if options.roll and (options.simulate or options.format != "text"):
        parser.error(
            "--roll tells its story as text, and cannot go with --simulate or another format"
        )
    if options.interactive and (options.output or options.roll or options.format != "text"):
        parser.error("-o, --format and --roll need a mechanic or a file, and no -i")
    if options.interactive and options.watch:
        parser.error("--watch needs a file, and no -i")
    if options.explain and (options.roll or options.simulate):
        parser.error("--explain is about exact odds, and cannot go with --roll or --simulate")
    if options.against:
        _check_against(parser, options)
    if options.jobs and options.roll:
        parser.error("--jobs spreads rows and trials, and cannot go with --roll")
    if options.strategy and options.roll:
        parser.error("--strategy cannot go with --roll, whose story tells each choice")
    if options.seed is not None and not (options.roll or options.simulate or options.interactive):
        parser.error("--seed needs --roll or --simulate")
    if len({name.casefold() for name, _ in options.set}) < len(options.set):
        parser.error("--set gives one name twice")
    try:
        options.limits = limits_for(options, options.simulate)
    except ValueError:
        parser.error("--tolerance must be below 1")
    return options
