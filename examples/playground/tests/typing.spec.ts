// The page never changes or loses what was typed.
import { expect, test } from "@playwright/test";
import {
  button,
  downloaded,
  editor,
  expectText,
  link,
  pick,
  results,
  retype,
  type,
} from "./page.ts";

test("Enter is a new line, unless a completion has been picked @firefox", async ({ page }) => {
  await page.goto(link("d4"));
  await expect(results(page)).toContainText("25.00%");
  await retype(page, "let dmg_bonus = 1\ndef hits(dice) = {\n  let dmg = dice count 6\n  2 * dmg");
  await expect(page.getByRole("option", { name: /dmg_bonus/ })).toBeVisible();
  await page.waitForTimeout(300);
  await type(page, '\n}\ntable "Hits" by n');
  await expect(page.getByRole("option", { name: /^not/ })).toBeVisible();
  await page.waitForTimeout(300);
  await type(page, "\nhit");
  await expect(page.getByRole("option", { name: /hits\(dice\)/ })).toBeVisible();
  await page.waitForTimeout(300);
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Enter");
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

  await retype(page, "output [highest 3 of 4d6]");
  await expect(page.locator("#problem")).not.toContainText("--from");
  await button(page, "Read it as AnyDice").click();
  await expect(results(page)).toContainText("output 1");
});

test("two tabs on one draft keep both their texts @firefox", async ({ page, context }) => {
  await page.goto("./");
  await retype(page, "7d7");
  const other = await context.newPage();
  await other.goto("./");
  await expectText(other, "7d7");
  await retype(other, "7d7 + 2");
  await page.bringToFront();
  await retype(page, "7d7 + 1");
  await page.locator("#menu").click();
  await expect(page.locator(".item", { hasText: "7d7" })).toHaveText([
    /\(copy\).*7d7 \+ 1$/,
    /7d7 \+ 2$/,
  ]);
});

test("a draft keeps its text, view and name, and undoing stays within it", async ({ page }) => {
  await page.goto(link("d4"));
  await retype(page, "7d7 # mine");
  await page.getByLabel("View").selectOption("at most");
  await page.reload();
  await expectText(page, "7d7 # mine");
  await page.goBack();
  await expectText(page, "d4");
  await expect(page.locator("#name")).toHaveText("From a link");

  await pick(page, "craps");
  await expect(page.locator("#name")).toHaveText("Craps");
  await pick(page, "mine 7d7");
  await editor(page).press("ControlOrMeta+z");
  await expectText(page, "7d7 # mine");
  await expect(page.getByLabel("View")).toHaveValue("at most");

  await page.locator("#menu").click();
  await button(page, "Rename 7d7 # mine").click();
  await page.getByLabel("Name", { exact: true }).fill("Lucky sevens");
  await page.keyboard.press("Enter");
  await expect(page.locator("#name")).toHaveText("Lucky sevens");
  await button(page, "Delete Lucky sevens").click();
  await button(page, "Delete for good").click();
  await expect(page.getByRole("heading", { name: "Your drafts" })).toBeHidden();
});

test("drafts and links of the first release open", async ({ page }) => {
  await page.addInitScript(() =>
    localStorage.setItem("oddsmith draft 0.5", "1700000000000 #dice=d8%3E3&exact=1"),
  );
  await page.goto("./");
  await expect(results(page)).toContainText("5/8");
  await page.goto(link("d2", "&view=at-least&simulate=1"));
  await expect(results(page)).toContainText("10,000 trials");
});

test("the warning that drafts cannot be kept stays", async ({ page }) => {
  await page.addInitScript(() => {
    Storage.prototype.setItem = () => {
      throw new Error("full");
    };
  });
  await page.goto("./");
  await retype(page, "d5");
  await expect(results(page)).toContainText("20.00%");
  await expect(page.getByText("cannot keep your drafts")).toBeVisible();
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
