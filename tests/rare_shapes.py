"""Productions for the parts of the engine that programs from the plain grammar seldom reach.

Each gives a number, and has holes as the productions in `programs.py` do. They were found by
measuring branch coverage, as docs/how-it-works.md describes.
"""

_PEELING = "def f(u) = if len(u) < 2 then len(u) else (max(u) == min(u)) + f(u drop highest)"

SHAPES = [
    # Loops whose state has several parts.
    "(repeat [u, w] = [0, 1] until u >= 3 do if u > w then [u + 1, w] else [u + d2, 2] "
    "yield u * w)",
    "(repeat [u, w] = [0, 1] until u >= 3 do if u <sign> w then [u + 1, 0] else [u + 2, u] "
    "yield w + <die>)",
    "(repeat [u, w] = [0, 1] until u >= 3 do if d2 == 1 then [u + d2, w] else [u + 1, <die>] "
    "yield w + steps)",
    "(repeat [u, w] = [[1, 2], 0] until w >= 3 do [[k + w for k in u if k <sign> 2], w + d2] "
    "yield sum(u))",
    "(repeat [u, w] = [[[1, 2]], 0] until w >= 3 do [[[j, k + w] for [k, j] in u], w + d2] "
    "yield u[0][<place>])",
    "(repeat [u, w] = [[1], 0] until w >= 2 do [[k * j + w for k in u for j in 1..2], w + d2] "
    "yield len(u))",
    "(repeat [u, w] = [[1, 3], 0] until w >= 3 do [u + [1, 0], w + d2 + "
    "<question>([k + w for k in u]) % 2] yield w)",
    "(repeat [u, w] = [[1, 0], 0] until w >= 3 do { let k = pool([j * w for j in u]); "
    "[reverse(u), w + d2 + (k count 0) + max(k)] } yield w)",
    "(repeat [u, w] = [0, 5] until u >= 3 do [u + d2, if u > 1 then w else 2 * w + u] yield w)",
    "(repeat [u, w] = [0, 1] until u >= 3 do [u + d2 + (w > 1), d3] yield steps + u)",
    "(repeat u = 0 until u >= 3 do { let k = <die>; u + 1 + (k > 1) + (k == 1) } yield u)",
    "(repeat u = 0 until u >= 3 do { let k = (u + 1)d2; u + max(k) + (k count 1) } yield u)",
    "(repeat u = 0 until u >= 3 do { let k = pool([d2 + u for j in 1..2]); max(k) } yield u)",
    "(repeat u = 0 until u >= 3 do { let k = 2d2; u + 1 + mean(k keep highest) } yield u)",
    "(repeat u = d2 + d3 limit 2 do u reroll lowest yield u count <test>)",
    "(repeat u = draw(2, deck{1..3}) + d2 limit 1 do u + d2 yield u count <test>)",
    "(repeat u = (2d2 + d3 keep highest 2) until false limit 1 do u reroll 1 yield u)",
    "(repeat u = 0 until u >= 2 do u + d{0, 1, -1} * (u == <small>) + (u < 0) yield u)",
    "(repeat [u, w] = [0, 0] until u == 3 do [u + d2 * (u < 3), w] yield u)",
    "{ def f(u) = if u == <small> then 0 else f(min(u + d2, 4)); f(0) }",
    # Games.
    "best(sum(2 of (choose([1, 2]) * <die>)))",
    "best(2d2 count 1 as choose([<small>, 1]), <test> as 2)",
    "best(<pool> count 2 as choose([0, 1]))",
    "best({ let u = [<number>, 1]; choose(u) })",
    "best([choose([k, 2]) - d2 for k in <list>][0])",
    "best({ let u = choose([1, 2]) + d2; u given u > 2 })",
    "maximize(repeat u = 0 until u >= 3 do u + choose([1, 2]) yield steps / <small> + true * u)",
    "minimize(repeat u = 0 until u >= 3 do u + choose([1, 2]) yield true * steps)",
    "best({ def f(u) = if u == 0 then choose([1, 2]) * d2 else 2d2 + f(u - 1); abs(f(2)) })",
    "best({ def f(u) = if u <= 0 then d3 else f(u - choose([1, 2])); f(2) * f(1) })",
    "best(choose([<value>, 1]))",
    "{ let u = 2d3; def f(def k) = best(k + choose([0, 1])); f(max(u) - min(u)) }",
    "{ let u = 2d2; let w = [def k: max(u) + d2]; best(w.k * choose([1, -1])) }",
    # Pools and cards.
    "len(draw(<small>, without(deck{1..3: 2}, draw(2, deck{1..3: 2}))))",
    "{ let u = draw(2, deck{1..3}); sum(draw(<small>, without(deck{1..3}, u))) - max(u) }",
    "{ let u = draw(2, deck{1..3}); let w = draw(1, deck{1..3}); "
    "sum(draw(1, without(deck{1..3: 2}, u + w))) + max(u) }",
    "{ let u = draw(2, deck{1..3: 2}); len(draw(1, without([1, 2], (u keep ==1)))) }",
    "{ let u = draw(1, deck{1, true, 2}); max(draw(1, without(deck{1, true, 2}, u))) + 0 }",
    "(3d{1, 50, 900} keep <end> 2)",
    "(3d3 keep <end> 2 count 1 as [a: 1], 2 as [b: 1], 3 as [a: 2]).a",
    "{ let u = 3d3; (u count 1 as [a: 1], >1 as [a: 2]).a + (u count 2) }",
    "{ let u = 9d{1..9}; (1 in u) + (2 in u) + (3 in u) + (u count 4) }",
    "{ let u = 3d3; sum([(u count k) * k for k in unique(u)]) }",
    "{ let u = 3d3; sum([(u count k) * max(u) for k in 1..3]) }",
    "{ let u = d2; let w = d3; let k = <question>([u, w, <small>]); k }",
    "{ let u = d2; let w = d3; let k = ([u, w] count <test>); k }",
    "len(2d{[a: 1], [a: 2]} compound ==[a: 2] depth 1)",
    "sum(2d{[a: 1], [a: 2]} compound ==[a: 2] depth <small>).a",
    "((draw(1, deck{1, 2}) keep ==3) + d2 explode depth 1)",
    "(2d2 reroll while <test>)",
    "(d2 <blast> <=2)",
    "quantile(<die>, <small>)",
    f'{{ {_PEELING}; f(3d{{"a", "b"}}) }}',
    f"{{ {_PEELING}; f(<pool>) }}",
]

_CHANCY = "(repeat k = 0 until d4 > 1 do k + d2)"

ENDLESS_SHAPES = [
    _CHANCY,
    "(repeat [u, w] = [0, [1]] until d4 > 1 do [u + d2, [u]] yield steps + w[0])",
    "(repeat u = [a: 1/2] until d4 > 1 do u + [a: d2] yield u.a)",
    '(repeat u = [a: 1, def k: d2] until d4 > 1 do put(u, "a", u.a + u.k) yield u.a)',
    "(repeat u = d2 until d8 > 1 do pool([max(u) + d2]) yield max(u))",
    "(repeat u = 0 until u >= 4 do u + 1 + (d3! > 4) * d2! yield u)",
    "(repeat u = 0 until u >= 3 do u + d3! yield u)",
    "(repeat u = 0 until u >= 2 do d3 - 1 + u % 1 yield steps * <small> + u)",
    "(repeat u = 0 until u == 1 or u == 2 do d4 - 1 + u % 1 yield steps * u)",
    "{ def f(u) = if d4 > 1 then u else f(u + d2); f(<small>) }",
    "{ def f = if d4 > 1 then 2 else 4 * f - 6; f }",
    "{ def f = if d4 > 1 then 1 else 4 * f; f }",
    "{ def f = if d4 > 1 then d2 else 3 * f - 2 * f; f }",
    "{ def f = if d4 > 1 then d2 else { let u = f; 4 * u - 3 * u }; f }",
    "{ def f = if d8 > 1 then d2 else min(5, f + f); f }",
    "{ def f = if d4 > 1 then 1 else 1 + f + f; f }",
    "{ def f = if d4 > 1 then d2 == 1 else not f; f + 0 }",
    "{ def f(u) = if d4 > 1 then max(u) else 1 + f(u); f(4d6) }",
    f"<measure>({_CHANCY})",
    "<measure>(d3! <arithmetic> <die>)",
    "{ let u = d3!; <measure>(u + d2) }",
    "{ let u = 2d3 explode 3; <measure>(max(u) * d2) }",
    "quantile(d2! - d2!, <small> / 3)",
    "len(outcomes(d2!))",
    "mean({ def f = if d2 == 1 then 1 else 2 * f; f })",
    "<extreme>(2d3 explode <test>)",
    "<extreme>(2 of (0 - d3!))",
    "{ let u = 2 of d3!; <extreme>(u) + matches(u) }",
    "{ let u = 2 of d3!; [u count 1, u count 2][<place>] }",
    "(d2!)<die>",
    "(d2! of d3!)",
    "((d2!)d2 explode 2)",
    "{ let u = (d2!)d3; len(u keep <test>) + max(u) }",
    "sum(d{[a: 1]: 3, [a: 2]} compound ==[a: 2]).a",
    "best(choose([1, 2]) * d3!)",
    "best(choose([1, 2]) + d3!)",
    "best(min(5, d3!) * choose([1, -1]))",
    f"best(choose([1, 2]) + {_CHANCY})",
    f"best({{ let u = {_CHANCY}; choose([u, 1]) }})",
    "{ let u = d3!; best(choose([u, 2])) }",
    "{ let u = 2d2 explode 2; maximize(choose([max(u), 1])) }",
]
