// The editor changes the text only when it is asked to.
import { expect, test } from "@playwright/test";
import {
  button,
  downloaded,
  editor,
  expectText,
  link,
  results,
  retype,
  type,
} from "./page.ts";

test("only Tab accepts a completion that was not asked for @firefox", async ({ page }) => {
  await page.goto(link("d4"));
  await expect(results(page)).toContainText("25.00%");
  await retype(page, "let dmg_bonus = 1\ndef hits(dice) = {\n  let dmg = dice count 6\n  2 * dmg");
  await expect(page.getByRole("option", { name: /dmg_bonus/ })).toBeVisible();
  await page.waitForTimeout(300);
  await type(page, '\n}\ntable "Hits" by n');
  await expect(page.getByRole("option", { name: "not", exact: true })).toBeVisible();
  await page.waitForTimeout(300);
  await type(page, "\nhit");
  await expect(page.getByRole("option", { name: /hits\(dice\)/ })).toBeVisible();
  await page.waitForTimeout(300);
  await page.keyboard.press("Tab");
  await type(page, "(n d6) for n in 1..3");
  await expectText(
    page,
    'let dmg_bonus = 1\ndef hits(dice) = {\n  let dmg = dice count 6\n  2 * dmg\n}\ntable "Hits" by n\nhits(n d6) for n in 1..3',
  );
  await expect(results(page)).toContainText("0.67");

  await type(page, "\nstrai");
  await expect(page.getByRole("option", { name: /^straight\(dice\)/ })).toContainText(
    "longest run",
  );
  const colour = (word: string) =>
    editor(page)
      .getByText(word, { exact: true })
      .evaluate((span) => getComputedStyle(span).color);
  expect(await colour("count")).not.toBe(await colour("d6"));

  await retype(page, "\nd8");
  await page.keyboard.press("ArrowUp");
  await type(page, "repe");
  await expect(page.getByRole("option", { name: /^repeat/ })).toBeVisible();
  await page.keyboard.press("Tab");
  await expectText(page, "repeat NAME = START until CONDITION do NEXT\nd8");
  await type(page, "1");
  await page.keyboard.press("Tab");
  await type(page, "ma");
  await expect(page.getByRole("option", { name: /^max/ }).first()).toBeVisible();
  await page.keyboard.press("ArrowDown");
  await type(page, "!");
  await expectText(page, "repeat 1 = ma until CONDITION do NEXT\nd8!");
});

test("a reading replaces its own span, and lapses when the text changes @firefox", async ({
  page,
}) => {
  await page.goto(link("d4"));
  await retype(page, 'let hit = d20 + 5 >= 15\n"🎲": hit\n"ten": 10 of hit');
  await expect(page.locator(".cm-lintRange-error")).toHaveText("hit");
  await expect(page.locator(".cm-lint-marker-error")).toBeVisible();
  await button(page, "Line 3").click();
  expect(await page.evaluate(() => getSelection()?.toString())).toBe("hit");
  await expect(page.locator("#problem")).not.toContainText("`");
  await button(page, "def hit = d20 + 5 >= 15").click();
  await expectText(page, 'def hit = d20 + 5 >= 15\n"🎲": hit\n"ten": 10 of hit');
  await expect(results(page)).toContainText("5.50");

  await retype(page, "let bonus = 1\n4d6 keep 3\nd4 + bonsu");
  await expect(button(page, "4d6 keep highest 3")).toBeVisible();
  await page.keyboard.type(" ");
  expect(await button(page, "4d6 keep highest 3").count()).toBe(0);
  await button(page, "4d6 keep highest 3").click();
  await page.locator("#problem").getByRole("button", { name: "bonus" }).click();
  await expectText(page, "let bonus = 1\n4d6 keep highest 3\nd4 + bonus ");

  await retype(page, "4d6 keep 3");
  await button(page, "4d6 keep highest 3").click();
  await type(page, " + 2");
  await expectText(page, "4d6 keep highest 3 + 2");

  await editor(page).fill("d6\n".repeat(60));
  await type(page, "4d6 keep 3");
  await expect(button(page, "4d6 keep highest 3")).toBeVisible();
  await expect(page.locator(".cm-activeLine")).toBeInViewport({ ratio: 0.9 });

  await retype(page, "5d10>8");
  await button(page, "Read it as Roll20").click();
  await expect(results(page)).toContainText("1.50");
  await retype(page, "4d6 keep highest 3");
  await expect(button(page, "Read it as oddsmith")).toHaveClass("main");
  await expect(results(page)).toBeEmpty();
  await button(page, "Read it as oddsmith").click();
  await expect(results(page)).toContainText("12.24");

  await retype(page, "output [highest 3 of 4d6]");
  await expect(page.locator("#problem")).not.toContainText("--from");
  await button(page, "Read it as AnyDice").click();
  await expect(results(page)).toContainText("output 1");
});

test("a file keeps its name and its notation, and results can be taken away", async ({ page }) => {
  await page.goto(link("5d10>8", "&from=roll20"));
  const [name, text] = await downloaded(page, "Save");
  expect([name, text]).toEqual(["odds.roll20", "5d10>8"]);
  await page.goto(link("d4"));
  await page
    .locator("#file")
    .setInputFiles({ name: "hits.roll20", mimeType: "text/plain", buffer: Buffer.from(text) });
  await expect(results(page)).toContainText("1.50");
  expect((await downloaded(page, "Save"))[0]).toBe("hits.roll20");
  expect(await downloaded(page, "Download SVG")).toEqual([
    "hits.svg",
    expect.stringMatching(/^<svg/),
  ]);
  expect((await downloaded(page, "Download CSV"))[1]).toContain("0.16807, 16807/100000");
  expect(JSON.parse((await downloaded(page, "Download JSON"))[1]).format).toBe(1);

  await page.getByLabel("View").selectOption("at least");
  await button(page, "Copy table").click();
  await expect(button(page, "Copied")).toBeVisible();
  expect(await page.evaluate(() => navigator.clipboard.readText())).toContain("\n1\t83.19%\n");
  await page.getByLabel("Fractions").check();
  await page.evaluate(
    () => (navigator.clipboard.writeText = () => Promise.reject(new Error("no"))),
  );
  await button(page, "Copy link").click();
  await expect(page.locator("#to-copy")).toHaveValue(
    /#dice=5d10%3E8&from=roll20&view=at-least&exact=1$/,
  );
});
