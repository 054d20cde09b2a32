"""Writes small card games, in many wordings.

Random programs from the grammar seldom keep a pile in a loop's state, or draw from a deck whose
cards have fields that nothing reads. These programs do. They also take cards out of piles that the
cards did not come from, and pick cards by position, where merging like cards would be wrong.
"""

import re

# For each kind of card: decks, single cards, numbers for the pool `h`, and tests of the card `c`.
FAMILIES = [
    {
        "DECK": ["deck{1: 2, 2, 5}", "deck{3, 0..1: 2}", "[4, 1, 1, 2]", "deck{1, 2} + deck{2, 7}"],
        "CARD": ["1", "2", "9"],
        "WORTH": [
            "sum(h)",
            "h + 0",
            "(h count >1)",
            "(h count 1 as 3, 5 as 1)",
            "(2 in h)",
            "matches(h)",
            "max(h + [0])",
            "sum([c * c for c in h])",
            "len(h keep <3)",
            "sum(h keep highest 1)",
            "[h, 0][0] * 2",
            "len(h + d2)",
        ],
        "TEST": ["c > 1", "c == 2", "c % 2 == 1", "c in [0, 5]", "c in 2..4"],
    },
    {
        "DECK": [
            'deck{"a": 2, "b", "c", "d"}',
            '["d", "a", "c", "b"]',
            'deck{"b", "c"} + ["a", "d"]',
            'deck{"a", 1, "c", 2}',
        ],
        "CARD": ['"a"', '"c"', '"z"'],
        "WORTH": [
            '(h count "a")',
            '(h count "b" as 2, "d" as 1)',
            '("c" in h)',
            'len(h drop ["a", "d"])',
            "len(unique(h))",
            '(join(sorted(h), ["z"])[0] == "b")',
        ],
        "TEST": ['c == "a"', 'c != "c"', 'c in ["b", "d"]'],
    },
    {
        "DECK": [
            'deck{[n: "a", t: "x", k: 1]: 2, [n: "b", t: "y", k: 1], [n: "c", t: "x", k: 2],'
            ' [n: "d", t: "y"]}',
            '[[n: n, t: t, k: 1 + (t == "x")] for n in ["b", "a"] for t in ["x", "y"]]',
            'deck{[n: "c", t: "x", k: 2], [n: "a", t: "y", k: 1]}'
            ' + deck{[n: "b", t: "x", k: 1]: 2}',
            "named(2)",
        ],
        "CARD": ['[n: "a", t: "x", k: 1]', '[n: "c", t: "x", k: 2]', '[n: "e", t: "y", k: 3]'],
        "WORTH": [
            "h.k",
            '(h.t count "x")',
            '("y" in h.t)',
            "max(h.k + pool([0]))",
            "matches(h.t)",
            "matches(h.k)",
            "(h.k count >1)",
            "matches(h)",
            "matches(types(h))",
            "(h count CARD)",
            "join([c.k for c in h], [0])[0]",
            "sum([[v: c.k, w: c.n].v for c in h])",
            "len(unique([[c.t, c.k] for c in h]))",
        ],
        "TEST": ['c.t == "x"', "c.k < 2", 'c.n != "a"', 'c.t == "y" and c.k > 0', "c == CARD"],
    },
    {
        "DECK": [
            "deck{[1, 0]: 2, [1, 1], [2, 0]}",
            "deck{[1, 0], [1, 1, 1], [2, 0]}",
            "[[r, s] for r in 1..2 for s in 0..1]",
        ],
        "CARD": ["pool([[1, 0]])"],
        "WORTH": [
            "sum([r for [r, s] in h])",
            "matches([c[1] for c in h])",
            "(h + [1, 1])[0]",
            "(h count ==[1, 1])",
            "sum([r for [r, s] in [h, h]])",
            "sum([len(c) for c in h + pool([[1]])])",
        ],
        "TEST": ["c[0] == 1", "c[-1] > 0", "c == [1, 0]"],
    },
]

WORDINGS = {
    "FEW": ["1", "1", "2", "2", "(d2 - 1)"],
    "SCORE": [
        "WORTH",
        "WORTH",
        "WORTH",
        "len(h)",
        "len([c for c in h if TEST])",
        "any([TEST for c in h])",
        "(WORTH) + 2 * (WORTH)",
    ],
    "REST": [
        "without(p, h)",
        "without(p, h)",
        "without(p, h)",
        "sorted(without(p, h))",
        "without(p, [c for c in h if TEST])",
        "without(p, h) + pool([c for c in h if TEST])",
        "without(without(p, h), CARD)",
        "without(p + h, h)",
        "without(p, h + h)",
        "without(p, draw(1, pack))",
        "without(pack, h)",
        "(if d2 == 1 then p else without(p, h))",
    ],
    "HAND": ["draw(1, p)", "draw(1, p)", "draw(min(2, len(p)), p)", "deal(p, 1)[0]"],
    "PICK": [
        "choose(subsets(h))",
        "choose([s for s in subsets(h) if len(s) < 2])",
        "[choose(h)]",
        "opponent([choose(h)])",
        "choose([h, draw(0, h)][0..len(h) - len(h) + 1])",
        "[secretly(h, h)[0]]",
    ],
    "AIM": ["maximize", "minimize", "best"],
    "GAME": [
        "score(draw(FEW, pack))",
        "let h = draw(2, pack); [SCORE, SCORE]",
        "let a = draw(FEW, pack); [score(a), bonus(draw(1, without(pack, a)))]",
        "let a = draw(2, pack); let b = draw(2, pack); score(without(a, b))",
        "let a = draw(1, pack); let b = draw(1, pack); score(without(pack, a + b))",
        "let a = draw(1, pack); let b = draw(1, DECK); [score(a + b), bonus(without(pack, b))]",
        "let [a, b, rest] = deal(pack, FEW, 1); [score(a), bonus(b), score(rest)]",
        "let [a, b, c, rest] = deal(pack, 1, 1, 1); [score(a), score(b) > bonus(c)]",
        "[score(hand) for hand in deal(pack, 1, FEW)]",
        "let hands = deal(pack, 2, FEW); [score(hands[1]), bonus(hands[0])]",
        "let hands = deal(pack, 2); sum([0 + (SCORE) for h in hands]) - score(hands[0])",
        "let [a, b, rest] = deal(pack, 1, 2); max([SCORE for h in [a, b]])",
        "maximize(choose([len(s) for s in subsets(draw(2, pack)) if len(s) == 0 or d2 == 1]))",
        "let h = draw(2, pack); len(subsets(h))",
        "repeat [a, n] = [draw(1, pack), 0] limit 2 do [a + draw(1, pack), n + 1]",
        "let hands = deal(pack, 2, 1); score(hands[d3 - 1]) + len(hands)",
        "let hands = put(reverse(deal(pack, 1)), 0, draw(2, pack)); score(hands[0] + hands[1])",
        "let [h, rest] = take(FEW, pack); let [b, last] = take(1, rest); [SCORE, bonus(b + last)]",
        "def second(p, h) = score(h) - bonus(draw(1, REST + pack)); second(pack, draw(2, pack))",
        "let h = draw(2, pack); let s = sorted(h); [score(s), bonus([s[0]])]",
        "score(draw(2, pack) + draw(1, pack)) + d2",
        "[draw(1, pack), len(pack)]",
        "score(draw(2, without(pool(pack) + draw(1, pack), CARD)))",
        "repeat h = draw(1, pack) limit 2 do h + draw(1, without(pack, h)) yield SCORE",
        "repeat h = draw(1, pack) until len(h) == 3 or (SCORE) > 1"
        " do h + draw(1, without(pack, h)) yield steps",
        "repeat h = draw(1, pack) limit 2 do h + draw(1, pack) yield score(without(pack, h))",
        "repeat [p, n] = [pack, 0] until len(p) == 0 limit 2"
        " do { let h = HAND; [REST, n + (SCORE)] } yield [n, len(p)]",
        "repeat [p, held] = [pack, []] until len(p) == 0 limit 2"
        " do { let h = HAND; [REST, held + h] } yield [score(held), bonus(p)]",
        "repeat [p, out] = [pack, []] limit 3 do { let h = HAND;"
        " if len(p) < 3 then [out + p, []] else [without(p, h), out + h] } yield score(out)",
        "repeat s = [pile: pack, top: 0] until len(s.pile) == 0 limit 2 do { let p = s.pile;"
        " let h = HAND; [pile: REST, top: max(s.top, 0 + (SCORE))] } yield s.top",
        "repeat s = [pile: pack, hand: []] limit 2 do { let h = draw(1, s.pile);"
        ' put(put(s, "pile", without(s.pile, h)), "hand", s.hand + h) } yield score(s.hand)',
        "repeat [hands, p] = [[[], []], pack] limit 2 do { let h = draw(1, p); let i = d2 - 1;"
        " [put(hands, i, hands[i] + h), without(p, h)] } yield [score(x) for x in hands]",
        "let hero = [pile: pack, def hit: score(draw(1, pack))]; hero.hit + bonus(hero.pile)",
        "def twice(def f, x) = f(x) + f(x); twice(score, draw(2, pack))",
        "{ let h = draw(2, pack); SCORE given len([c for c in h if TEST]) < 2 or d2 == 1 }",
        "RUN run(pack, 2)",
        "RUN mean(run(pack, 2))",
        "RUN let h = draw(1, pack); mean(d2 - 1 + run(without(pack, h), 2)) + (SCORE)",
        "def go(p, held, n) = if n == 0 or len(p) == 0 then score(held)"
        " else { let h = HAND; go(REST, held + h, n - 1) }\ngo(pack, [], 2)",
        'def go(p, held) = if len(held) > 1 or len(p) == 0 or choose(["stop", "on"]) == "stop"'
        " then score(held) - len(held) else { let h = HAND; go(REST, held + h) }\n"
        "AIM(go(pack, []))",
        "AIM({ let h = draw(2, pack); let out = PICK;"
        " score(without(h, out) + draw(1, without(pack, h))) })",
        "AIM({ let h = draw(2, pack); let out = PICK; score(out) * d2 - bonus(without(h, out)) })",
        "AIM({ let [a, b, rest] = deal(pack, 1, 1); let h = choose([a, b]); SCORE })",
        "AIM(repeat [p, n] = [pack, 0] until len(p) < 2 or choose([true, false]) limit 2"
        " do { let h = HAND; [REST, n + (SCORE) - 1] } yield n)",
    ],
    "RUN": [
        "def run(p, n) = if n == 0 or len(p) == 0 then 0"
        " else { let h = HAND; (SCORE) + run(REST, n - 1) }\n",
        "def run(p, n) = if n == 0 then 1 else { let h = draw(1, p);"
        " if (SCORE) > 0 then run(pack, n - 1) else d2 - (SCORE) + run(without(p, h), n - 1) }\n",
    ],
    "PROGRAM": [
        'def named(copies) = deck{[n: "a", t: "x", k: 1]: copies, [n: "b", t: "x", k: 2],'
        ' [n: "c", t: "y", k: 1]}\n'
        "let pack = DECK\n"
        "def types(h) = [c.t for c in h]\n"
        "def score(h) = SCORE\n"
        "def bonus(h) = SCORE\n"
        "def take(n, p) = { let h = draw(n, p); [h, without(p, h)] }\n"
        "GAME"
    ],
}


def card_game(random):
    """Returns the text of one program. Each word in capitals is replaced by one of its wordings."""
    wordings = WORDINGS | random.choice([*FAMILIES, FAMILIES[2]])

    def filled(text):
        return re.sub(r"[A-Z_]{2,}", lambda word: filled(random.choice(wordings[word[0]])), text)

    return filled("PROGRAM")
