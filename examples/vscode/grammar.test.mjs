// Runs the grammar in VS Code's own tokenizer. PYTHON names a Python that has oddsmith.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import test from "node:test";
import oniguruma from "vscode-oniguruma";
import textmate from "vscode-textmate";

const read = (path) => readFileSync(new URL(path, import.meta.url), "utf8");
const [{ scopeName, path }] = JSON.parse(read("package.json")).contributes.grammars;
const wasm = createRequire(import.meta.url).resolve("vscode-oniguruma/release/onig.wasm");
await oniguruma.loadWASM(readFileSync(wasm));
const grammar = await new textmate.Registry({
  onigLib: Promise.resolve(oniguruma),
  loadGrammar: async () => textmate.parseRawGrammar(read(path), path),
}).loadGrammar(scopeName);

const WORDS = `
import json
from oddsmith.core.builtins import FUNCTIONS
from oddsmith.syntax.words import KEYWORDS
print(json.dumps([KEYWORDS, list(FUNCTIONS)]))`;
const [keywords, functions] = JSON.parse(
  execFileSync(process.env.PYTHON ?? "python3", ["-c", WORDS]),
);
const RESERVED = /^(keyword\.(control|operator\.word|other\.clause)|storage|constant\.language)/;

/** Each token's text, with its innermost scope. */
function tokens(line) {
  return grammar
    .tokenizeLine(line, textmate.INITIAL)
    .tokens.map((token) => [
      line.slice(token.startIndex, token.endIndex).trim(),
      token.scopes.at(-1),
    ])
    .filter(([text]) => text);
}

const scopeOf = (text, line) => tokens(line).find((token) => token[0] === text)?.[1] ?? "none";

test("it has the language's reserved words and functions, in either case", () => {
  for (const word of keywords.flatMap((word) => [word, word.toUpperCase()])) {
    assert.match(scopeOf(word, `x ${word} y`), RESERVED, word);
    for (const name of [`${word}_x`, `x${word}`, `é${word}`]) {
      assert.match(scopeOf(name, name), /^variable/, name);
    }
  }
  for (const name of functions) {
    assert.match(scopeOf(name, `${name}(x)`), /^support\.function/, name);
    assert.match(scopeOf(name, `${name} + 1`), /^variable/, name);
  }
});

test("it has no others", () => {
  const wordsOf = (scope) =>
    JSON.parse(read(path))
      .patterns.filter((pattern) => scope.test(pattern.name))
      .flatMap((pattern) => /\(\?:([a-z|]+)\)/.exec(pattern.match)?.[1].split("|") ?? []);
  assert.deepEqual([...wordsOf(RESERVED), "table"].sort(), keywords.toSorted());
  assert.deepEqual(wordsOf(/^support\.function/).sort(), functions.toSorted());
});

test("a word's place decides what it is", () => {
  for (const [line, text, scope] of [
    ["4d6kh3 + 1", "4d6kh3", "constant.other.die"],
    ["n dF", "dF", "constant.other.die"],
    ["2d%", "2d%", "constant.other.die"],
    ["2d{1, 2}", "2d", "constant.other.die"],
    ["(d6 + d8)kh1", "kh1", "constant.other.die"],
    ["d6x + dmg", "d6x", "variable.other"],
    ["1..5", "..", "keyword.operator"],
    ["1..limit_", "limit_", "variable.other"],
    ["0.5 * x", "0.5", "constant.numeric"],
    ["r.count", ".count", "variable.other.property"],
    ["[count: 1]", "count", "variable.other.property"],
    ['"# {n} if": d6', '"# {n} if"', "string.quoted"],
    ['d6 # it\'s "if"', '# it\'s "if"', "comment.line"],
    ["def hit(x) = x", "hit", "entity.name.function"],
    ['use "rules.dice"', "use", "keyword.control.import"],
    ['use "rules.dice" with n = 1', "with", "keyword.control.import"],
    ['note "Read me."', "note", "keyword.other.report"],
    ["expect chance(hit) > 60%", "expect", "keyword.other.report"],
    ["let expect = note + 1", "expect", "variable.other"],
    ["with + 1", "with", "variable.other"],
    ["use + 1", "use", "variable.other"],
    ['table "T" at least', "least", "keyword.other.heading"],
    ["table closest 3 to 2d6", "2d6", "constant.other.die"],
    ["table summary; summary2 + least", "least", "variable.other"],
  ]) {
    assert.ok(scopeOf(text, line).startsWith(scope), `${text} in ${line}: ${scopeOf(text, line)}`);
  }
});

test("in the cookbook, only punctuation has no scope", () => {
  const names = readdirSync(new URL("../cookbook", import.meta.url));
  assert.ok(names.length > 20);
  for (const line of names.flatMap((name) => read(`../cookbook/${name}`).split("\n"))) {
    for (const [text, scope] of tokens(line)) {
      assert.ok(scope !== scopeName || /^[\s()[\]{},:;]+$/.test(text), line);
    }
  }
});
