"""icepool's best call for some of the questions in cases/natural.json."""


def _stat(icepool):
    return icepool.d6.highest(4, 3)


def _flush(icepool):
    return icepool.Deck(dict.fromkeys(range(4), 13)).deal(5).largest_count() == 5


BY_ICEPOOL = {
    "fourth-lowest-of-thirty": lambda icepool: icepool.d20.pool(30)[3],
    "second-best-ability": lambda icepool: _stat(icepool).pool(7)[-2],
    "best-of-eight-by-index": lambda icepool: icepool.d20.highest(8),
    "sum-of-squares": lambda icepool: 30 @ icepool.d10.map(lambda x: x * x),
    "successes-by-filter": lambda icepool: 20 @ (icepool.d10 >= 8),
    "list-of-d10s": lambda icepool: 7 @ (icepool.d10 >= 8),
    "best-score-in-list": lambda icepool: _stat(icepool).highest(6),
    "widest-set-in-list": lambda icepool: icepool.d10.pool(8).largest_count(),
    "poker-flush": _flush,
    "recursive-sum": lambda icepool: 1000 @ icepool.d6,
}


def _ranks(icepool, copies=4):
    return icepool.Deck(dict.fromkeys(range(1, 14), copies))


def _points(icepool):
    return icepool.Deck({0: 36, 1: 4, 2: 4, 3: 4, 4: 4})


def _higher_points(icepool):
    @icepool.multiset_function
    def totals(hands):
        return hands[0].sum(), hands[1].sum()

    return totals(_points(icepool).deal((13, 13))).map(lambda a, b: a > b)


_PACK = 'let pack = [[rank: r, suit: s] for r in 2..14 for s in ["C", "D", "H", "S"]]\n'
_POINTS = _PACK + "def points(hand) = hand.rank count 11 as 1, 12 as 2, 13 as 3, 14 as 4\n"
BY_ICEPOOLS_DECK = {
    "The largest set in seven cards": (
        _PACK + "matches(draw(7, pack).rank)",
        lambda icepool: _ranks(icepool).deal(7).largest_count(),
    ),
    "The longest run in 13 cards from two packs": (
        "let pack = deck{1..13: 4}; straight(draw(13, pack + pack))",
        lambda icepool: _ranks(icepool, 8).deal(13).largest_straight(),
    ),
    "The points of a bridge hand": (
        _POINTS + "points(draw(13, pack))",
        lambda icepool: _points(icepool).deal(13).sum(),
    ),
    "Which of two bridge hands has more points": (
        _POINTS + "let [north, south, rest] = deal(pack, 13, 13); points(north) > points(south)",
        _higher_points,
    ),
}
"""Questions about cards, each with the call of icepool's `Deck` that asks the same."""
