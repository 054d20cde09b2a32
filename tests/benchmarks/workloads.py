"""What the benchmark runs, and what each workload must reach."""

import json
import runpy
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import peers
from anydice_programs import PROGRAMS
from peers import fair
from wordings import BY_ICEPOOL, BY_ICEPOOLS_DECK

models = runpy.run_path(str(Path(__file__).parents[1] / "known.py"))["models"]
EXAMPLES = Path(__file__).parents[2] / "examples"


class Workload(NamedTuple):
    name: str
    run: Callable
    """Is handed the oddsmith module."""
    seconds: float = 1
    megabytes: int = 200
    lead: int = 0
    """How many times faster than the fastest peer it must be."""
    rivals: dict | None = None


def text(source, name=None, **needs):
    return Workload(name or source, lambda oddsmith: oddsmith.evaluate(source), **needs)


def example(name, file, expression, params, **needs):
    def run(oddsmith):
        odds = oddsmith.load(EXAMPLES / file).evaluate(expression, params)
        assert not odds.unresolved, "a game must be solved exactly"
        return odds

    return Workload(name, run, **needs)


def race(source, lead, rivals, name=None):
    return text(source, name, lead=lead, rivals=rivals)


def reach(goal, sides=6):
    return f"repeat total = 0 until total >= {goal} do total + d{sides} yield steps"


def successes(sides):
    return peers.scores(sides, lambda face: (face >= 6) + (face >= 10))


def lcr(players, **needs):
    name = f"Left Center Right, {players} players, win by seat"
    return example(name, "left_center_right.dice", "winner", {"players": players}, **needs)


def highest(count):
    return slice(-count, None)


RACES = [
    race("1000d6", 100, peers.total((1000, fair(6)))),
    race("100d100", 100, peers.total((100, fair(100)))),
    race("200d6+200d8+200d10", 30, peers.total(*[(200, fair(s)) for s in (6, 8, 10)])),
    race("300 of 4d6kh3", 50, peers.total_of_kept(300, 4, 6, 3)),
    race(
        "500d12+500d8 count >=6 as 1, >=10 as 2",
        50,
        peers.total((500, successes(12)), (500, successes(8))),
    ),
    race("(10d10)d6", 10, peers.rolled_count(10, 10, 6)),
    race("100d20kh50", 100, peers.kept([(100, fair(20))], highest(50))),
    race("50d100kh5", 100, peers.kept([(50, fair(100))], highest(5))),
    race(
        "6d6+6d8+6d10+6d12 keep highest 8",
        5,
        peers.kept([(6, fair(s)) for s in (6, 8, 10, 12)], highest(8)),
    ),
    race("31d20 keep middle 11", 15, peers.kept([(31, fair(20))], slice(10, 21))),
    race("let r = 60d6; [r count 6, r count 1]", 40, peers.two_counts(60, 6, 6, 1)),
    race("matches(30d10)", 2, peers.matches(30, 10)),
    race("straight(20d12)", 2, peers.straight(20, 12)),
    race("beats(10d10, 10d10)", 4, peers.beats(10, 10)),
    race("10d10 compound 10 depth 12 keep highest 5", 3, peers.compounded(10, 10, 12, 5)),
    race(reach(400), 50, peers.rolls_to_reach(400, 6), "d6 rolls needed to reach 400"),
    lcr(3, lead=10, rivals=peers.left_center_right(3)),
]

LOADED = {1: 1, 2: 3, 3: 2, 4: 5, 5: 1, 6: 4}
LOADED_TEXT = "d{1, 2: 3, 3: 2, 4: 5, 5, 6: 4}"
RISING = {face: face for face in range(1, 21)}
RISING_TEXT = "d{" + ", ".join(f"{face}: {face}" for face in RISING) + "}"

VARIANTS = [
    race("700d10", 100, peers.total((700, fair(10)))),
    race(f"1000{LOADED_TEXT}", 100, peers.total((1000, LOADED)), "1000 weighted d6"),
    race("300d4+150d12+100d20", 30, peers.total((300, fair(4)), (150, fair(12)), (100, fair(20)))),
    race("250 of 3d8kh2", 50, peers.total_of_kept(250, 3, 8, 2)),
    race("(8d12)d8", 10, peers.rolled_count(8, 12, 8)),
    race("120d16kl60", 100, peers.kept([(120, fair(16))], slice(60))),
    race(
        f"100{RISING_TEXT}kh50",
        100,
        peers.kept([(100, RISING)], highest(50)),
        "100 weighted d20kh50",
    ),
    race("60d80kl6", 100, peers.kept([(60, fair(80))], slice(6))),
    race(
        "5d4+7d8+5d12+4d20 keep lowest 9",
        5,
        peers.kept([(5, fair(4)), (7, fair(8)), (5, fair(12)), (4, fair(20))], slice(9)),
    ),
    race("41d12 keep middle 15", 15, peers.kept([(41, fair(12))], slice(13, 28))),
    race("let r = 70d10; [r count 10, r count 1]", 40, peers.two_counts(70, 10, 10, 1)),
    race("matches(40d8)", 2, peers.matches(40, 8)),
    race("straight(15d20)", 2, peers.straight(15, 20)),
    race("beats(14d8, 14d8)", 4, peers.beats(14, 8)),
    race("12d6 compound 6 depth 10 keep highest 4", 3, peers.compounded(12, 6, 10, 4)),
    race(reach(350, 10), 50, peers.rolls_to_reach(350, 10), "d10 rolls needed to reach 350"),
]

THIRTY_LETS = "let x0 = d6\n" + "".join(f"let x{i + 1} = x{i} + d6\n" for i in range(29)) + "x29"
CHAIN = "let x0 = d6\n" + "".join(f"let x{i + 1} = x{i} + 1\n" for i in range(999)) + "x999"

POOLS = [
    text("let r = 60d6; [r count 6, r count 1]"),
    text(
        "let h = 5d10; let r = 20d10 + h;"
        " [(r count >=6) + 2 * ((r count 10) // 2), 1 in h, 10 in h]"
    ),
    text(
        "let r = 30d6; let p = r reroll 2..5;"
        " if 6 in r then [r count 6, 0] else [p count 6, p count 1]"
    ),
    text("let r = 20d20; max(r) - min(r)"),
    text("let r = 12d10; [matches(r), r keep highest 3]"),
    text("def check(dice) = dice count >=6 as 1, >=10 as 2; check(100d8 + 100d12)"),
    text("let x = 200d6; x - x // 2"),
    text("40d10 reroll <=2 keep highest 5"),
    text("40d6 reroll <5 limit 3 count >=5"),
    text("matches(30d10)"),
    text("straight(20d12)"),
    text("beats(10d10, 10d10)"),
    text("without(12d6, 12d6) keep highest"),
    text("matches(draw(13, deck{1..13: 4}))"),
    text("repeat total = d6 until total >= 200 do total + d6"),
    text("let x = 200d6; let y = 200d6; x + y"),
    text(THIRTY_LETS, "thirty lets, each adding a d6"),
    text(CHAIN, "a thousand lets, each adding 1"),
]

OPEN_ENDED = [
    text("30d10 explode >=9 count >=8"),
    text("10d10!! keep highest 5"),
    text("20d6!"),
    text("max(d8!!, d6!!) >= 8"),
    text("d6! > d8!"),
    text("let r = 12d6; [r explode 6 count >=5, (r count 1) > 6]"),
    text(
        "repeat [t, r] = [0, 0] until r == 1 do { let x = d6; [t + x, x] } yield t",
        "d6s added until a 1",
    ),
    text(
        "repeat c = 50 until c <= 0 or c >= 100 do c + d{-1: 19, 1: 18} yield steps",
        "Spins of a roulette wheel, from 50 chips to 0 or 100",
        seconds=10,
        megabytes=300,
    ),
]


def eight_players(oddsmith):
    rules = oddsmith.load(EXAMPLES / "left_center_right.dice")
    return rules.simulate("winner", {"players": 8}, trials=2000, seed=1)


GAMES = [
    lcr(3),
    lcr(4, seconds=40, megabytes=1000),
    example(
        "Risk, 30 against 30",
        "cookbook/risk.dice",
        "battle > 0",
        {"attackers": 30, "defenders": 30},
        seconds=0.2,
    ),
    Workload(
        "100,000 rolls of 4d6kh3",
        lambda oddsmith: oddsmith.simulate("4d6kh3", trials=100_000, seed=1),
    ),
    Workload("2,000 games of 8-player Left Center Right", eight_players, seconds=10),
]

SCALE = [
    Workload(
        "10000d6, with its mean and its table",
        lambda oddsmith: str(oddsmith.evaluate("10000d6")),
        seconds=2,
        megabytes=300,
    ),
    Workload("A search of 2,100 rows", lambda oddsmith: oddsmith.run(cases("search")["novice"])),
    text("20d{0, 1, 1000000000}", seconds=0.05),
    text("d1000 > d1000", seconds=0.05),
    text("max(100d6, 100d8)", seconds=0.05),
]

GROWTH = [
    text("1000d6"),
    text("10000d6"),
    text("100d20kh50"),
    text("1000d20kh500"),
    text("1000d10 count >=8"),
    text("10000d10 count >=8"),
    text(reach(400), "d6 rolls needed to reach 400"),
    text(reach(4000), "d6 rolls needed to reach 4000"),
]


def cases(file):
    path = Path(__file__).parents[1] / "cases" / f"{file}.json"
    return {c["name"]: c["source"] for c in json.loads(path.read_text("utf-8")) if "error" not in c}


def raised(oddsmith):
    return oddsmith.Limits(seconds=600, states=10**7, megabytes=2000)


def pig(goal, limits=lambda _: None, **needs):
    def run(oddsmith):
        source = cases("play")["pig-two-players-10"]
        return oddsmith.evaluate(source, {"goal": goal}, limits=limits(oddsmith))

    return Workload(f"Two-player Pig to {goal}", run, **needs)


def full_table(players, limits=lambda _: None, **needs):
    def run(oddsmith):
        rules = oddsmith.load(EXAMPLES / "left_center_right.dice")
        return rules.evaluate("winner", {"players": players}, limits=limits(oddsmith))

    return Workload(f"Left Center Right, {players} players, as lower bounds", run, **needs)


def in_anydice(name, source):
    def ours(oddsmith):
        return oddsmith.run(source, dialect="anydice").tables[0].rows[-1].distribution

    rivals = {"dyceum.anydice": lambda anydice: anydice.run(source)[-1][1]}
    return Workload(name, ours, lead=1, rivals=rivals)


def within_seconds(source, name, seconds):
    """A case that is left slow is stopped, and counts as a miss."""

    def run(oddsmith):
        try:
            oddsmith.evaluate(source, limits=oddsmith.Limits(seconds=2 * seconds))
        except oddsmith.LimitError:
            return "stopped"
        return None

    return Workload(name, run, seconds, 300)


NATURAL = [within_seconds(source, name, 2) for name, source in cases("natural").items()]
WORDINGS = [
    race(cases("natural")[name], 0, {"icepool": call}, name) for name, call in BY_ICEPOOL.items()
]
PLAY = [
    text(source, name, seconds=5, megabytes=300)
    for name, source in (cases("play") | cases("choices")).items()
]
LARGE = [
    pig(50, seconds=20, megabytes=500),
    pig(100, raised, seconds=150, megabytes=2000),
    full_table(5, seconds=15, megabytes=500),
    full_table(6, raised, seconds=300, megabytes=2000),
]


def beside_its_script(model):
    """A model that is left slow is stopped."""

    def run(oddsmith):
        try:
            return oddsmith.evaluate(model.source, limits=oddsmith.Limits(seconds=10))
        except oddsmith.LimitError:
            return "stopped"

    return Workload(model.name, run, rivals={"script": model})


ZOMBIE_DICE = next(model.source for model in models() if model.name == "zombie-dice")
STRATEGY = [
    text(ZOMBIE_DICE, "Zombie Dice, its value", seconds=2),
    Workload(
        "Zombie Dice, its value and its strategy",
        lambda oddsmith: str(oddsmith.loads(ZOMBIE_DICE).run(strategy=True).strategy()),
        seconds=2,
    ),
]

_FORTY_MODELS = "battles", "fights", "games", "more_games"
DECKS = [
    race(source, 1, {"icepool": call}, name) for name, (source, call) in BY_ICEPOOLS_DECK.items()
]

SUITES = {
    "peers": RACES,
    "variants": VARIANTS,
    "pools": POOLS,
    "open": OPEN_ENDED,
    "games": GAMES,
    "scale": SCALE,
    "growth": GROWTH,
    "natural": NATURAL,
    "wordings": WORDINGS,
    "play": PLAY,
    "strategy": STRATEGY,
    "models": [beside_its_script(m) for m in models() if m.file.stem in _FORTY_MODELS],
    "cards": [beside_its_script(m) for m in models() if m.file.stem in ("cards", "decks")],
    "card-speed": [within_seconds(source, name, 2) for name, source in cases("card-speed").items()],
    "decks": DECKS,
    "parties": [beside_its_script(m) for m in models() if m.file.stem == "parties"],
    "more": [beside_its_script(m) for m in models() if m.file.stem == "more"],
    "puzzles": [within_seconds(source, name, 5) for name, source in cases("slow").items()],
    "large": LARGE,
    "anydice": [in_anydice(name, source) for name, source in PROGRAMS.items()],
}
