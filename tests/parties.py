"""Writes small fights and races whose state is a list or a record, in many wordings.

Random programs from the grammar seldom keep a list through a loop, so they hardly reach the passes
that split lists and merge dead fighters. Each fight here ends within a few rounds, so the naive
evaluator can go through every roll of it.
"""

import re

WORDINGS = {
    "HP": ["1", "2", "2", "3"],
    "PAIR": ["[HP, HP]"],
    "START": ["[HP, HP, HP]", "[HP, HP, HP]", "[HP, d2, HP]"],
    "WHO": ["0", "1", "2", "-1", "(d3 - 1)", "(d2 == 1)"],
    "HARM": ["d2", "d{0, 3}", "(if d2 == 1 then 2 else 1)", "(2d2 count 2)", "2", "d{1, 4}"],
    "IS_OVER": [
        "max(hp) <= 0",
        "min(hp) < 1",
        "0 >= max(hp[0], hp[1])",
        "all([h <= 0 for h in hp])",
        "any([h < 0 for h in hp[1..2]])",
        "(hp count >0) < 2",
        "len([h for h in hp if h > 0]) == 0",
        "sum([max(0, h) for h in hp]) <= 1",
        "sum(hp) <= 0",
        "0 in hp",
        "max(hp) == 0",
        "max(min(hp[0], hp[1]), hp[2]) <= 0",
        "hp[0] <= 0 or hp[1] <= 0 and hp[2] <= 0",
        "mode(hp) < 0",
        "(max(hp[0], hp[1]) == 0 or hp[2] * hp[2] < hp[2] + 1)",
        "(hp count >=hp[0]) == 1",
    ],
    "FRONT": [
        "join([i for i in 0..2 if hp[i] > 0], [0])[0]",
        "(if hp[0] > 0 then 0 else if hp[1] > 0 then 1 else 2)",
        "[i for i in 0..len(hp) - 1 if hp[i] == max(hp)][0]",
        "(repeat i = 0 until i == 2 or hp[i] > 0 do i + 1)",
        "WHO",
    ],
    "DAMAGE": [
        "HARM",
        "HARM",
        "sum([d2 - 1 for h in hp if h > 0])",
        "sum([if hp[i] > 0 then d2 else 0 for i in 0..1])",
        "(hp count >0)d{0, 1}",
        "{ let a = d2; let b = d2; if a > b then 2 else if b > a then 1 else 0 }",
        "{ let r = 2d2; if 1 in r then r count 2 else 6 // (max(r) - min(r) + 2) }",
        "{ let r = d3; if r > 1 then 2 // (r - 1) else 0 }",
    ],
    "STRIKE": [
        "{ let t = FRONT; put(hp, t, hp[t] - DAMAGE) }",
        "{ let t = FRONT; if hp[t] > 0 then put(hp, t, hp[t] - DAMAGE) else hp }",
        "{ let t = FRONT; put(hp, t, max(0, hp[t] - DAMAGE)) }",
        "{ let x = DAMAGE; [if h > 0 then h - x else h for h in hp] }",
        "{ let t = FRONT; [if i == t and hp[i] > 0 then hp[i] - HARM else hp[i] for i in 0..2] }",
        "{ let [a, b, c] = hp; if a > 0 then [a - DAMAGE, b, c] else [b, c, a] }",
        "hp - [HARM, 0, 1]",
        "hp - d{[1, 0, 0], [0, 2, 0], 0}",
        "join(hp[1..2], [hp[0] - HARM])",
        "sorted(put(hp, 2, hp[2] - HARM))",
        "hp[[i for i in 0..2 if hp[i] > -9]] - [0, HARM, 0]",
        "hp[0..max(2, hp[0] - 5)] - [1, 1, 0]",
        "(repeat h = hp limit d2 do put(h, 0, h[0] - d2))",
        "(repeat [h, i] = [hp, 0] until i == 2"
        " do [put(h, i, h[i] - (h[i] > 0) * d2), i + 1] yield h)",
        "(repeat h = hp until h[1] <= 0 do put(h, 1, h[1] - d2))",
        "volley(hp, 1)",
        "[h - d{0, 1} for h in pool(hp)]",
        "[h - d{0, 1} for h in sorted(hp)]",
        "{ let i = 0..min(2, 2 + hp[0] * hp[0]); hp[i] - [0, 0, HARM] }",
        "hp[[hp[0] * 0, 2, 1]] - [HARM, 0, 0]",
        "{ let r = d3; if hp[0] > 1 then { let k = r + 1; if hp[1] > 0 then hp - [k > 2, 0, 0]"
        " else hp } else hp - [1, r > 2, 0] }",
    ],
    "CHOSEN": [
        "{ let t = choose(0..2); if hp[t] > 0 then put(hp, t, hp[t] - HARM) else hp }",
        "{ let r = d3; if choose([true, false]) then put(hp, 0, hp[0] - (r > 1)) else STRIKE }",
        "[hp[0] - HARM, hp[1] - opponent(choose([0, 1])), hp[2]]",
        "{ let r = 2d2; put(hp, 1, hp[1] - choose([r count 2, max(r) - 1])) }",
    ],
    "SCORE": [
        "hp count >0",
        "max(hp) > 0",
        "hp[0]",
        "sum([max(0, h) for h in hp])",
        "if hp[1] > 0 then hp[1] else -1",
        "min(hp)",
        "hp[0..d2 - 1] == [1, 1]",
        "hp[d2] > 0",
        "sum([d2 for h in hp if h > 0])",
    ],
    "RESULT": ["SCORE", "SCORE", "hp", "[h for h in hp if h > 0]"],
    "HERO": [
        'put(s, "hp", s.hp - HARM)',
        "s - [hp: HARM]",
        "if d2 == 1 then [luck: s.luck, hp: s.hp - 1] else [hp: s.hp - 2, luck: 0]",
        "s + [luck: 1, hp: -1]",
        "[luck: s.luck + (s.hp > 1), hp: s.hp - HARM]",
        'if s.luck > 0 and d2 == 1 then put(s, "luck", s.luck - 1) else s - [hp: 2]',
        'put(s, "rage", s.rage + d2) - [hp: 1]',
    ],
    "SQUAD": [
        'put(us, i, put(us[i], "hp", us[i].hp - d(us[1 - i].die)))',
        "[if u.hp > 0 then u - [hp: d(u.die)] else u for u in us]",
        "put(us, i, us[i] - [hp: sum([d(u.die) - 1 for u in us if u.hp > 0])])",
    ],
    "DEFS": [
        "def volley(hp, i) = if i < 0 then hp else volley(put(hp, i, hp[i] - d{0, 1}), i - 1)\n"
        "def strike(hp) = STRIKE\n"
    ],
    "FIGHT": [
        "DEFS repeat hp = START until IS_OVER limit 2 do strike(hp) yield RESULT",
        "DEFS repeat hp = START until IS_OVER limit d2 do strike(hp) yield [SCORE, steps]",
        "DEFS repeat [hp, n] = [START, 0] until n == 2 or IS_OVER do [STRIKE, n + 1] yield RESULT",
        "DEFS repeat [hp, n] = [START, 0] until n == 2 or IS_OVER do [strike(hp), n + 1]"
        " yield (SCORE) * steps",
        "DEFS def f(hp, n) = if n == 0 or IS_OVER then RESULT else f(strike(hp), n - 1)\n"
        "f(START, 2)",
        "DEFS def f(from, n) = repeat hp = from until IS_OVER limit n do strike(hp)\n"
        "let hp = f(f(START, d2 - 1), 1); RESULT",
        "DEFS def f(from, k) = repeat [hp, n] = [from, 0] until n == k or IS_OVER"
        " do [strike(hp), n + 1] yield SCORE\nlet k = d2 - 1; f([d3, HP, d2], k) + f(START, k)",
        "DEFS maximize(repeat hp = START until IS_OVER limit 2 do CHOSEN yield SCORE)",
        "DEFS def f(hp, n) = if n == 0 or IS_OVER then SCORE else f(CHOSEN, n - 1)\n"
        "best(f(START, 2))",
        "repeat s = [hp: 3, luck: HP] until s.hp <= 0 limit 3 do HERO yield [s.luck, s.hp > 0]",
        "repeat s = [hp: 3, luck: 1] until s.hp <= 0 limit 3 do HERO",
        "repeat [us, i] = [[[hp: HP, die: 2], [hp: HP, die: 3]], 0]"
        " until all([u.hp <= 0 for u in us]) limit 3"
        " do [SQUAD, 1 - i] yield [u.hp > 0 for u in us]",
        "repeat [a, b] = [PAIR, PAIR] until len(a) == 0 or max(b) <= 0 limit 3"
        " do [if d2 == 1 then a[1..len(a) - 1] else a, [h - d{0, len(a)} for h in b]]"
        " yield [len(a), b count >0]",
        "repeat xs = [PAIR, PAIR] limit 2 do [[y, x - d2] for [x, y] in xs] yield max(xs[0]) > 0",
    ],
}


def fight(random):
    """Returns the text of one program. Each word in capitals is replaced by one of its wordings."""

    def filled(text):
        return re.sub(r"[A-Z_]{2,}", lambda word: filled(random.choice(WORDINGS[word[0]])), text)

    return filled("FIGHT")
