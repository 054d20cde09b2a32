// The page never loses what was typed, and says so when it is not keeping it.
// None of these tests but the one on old links needs the engine, so they do not wait for it.
import { type Page, expect, test } from "@playwright/test";
import { button, downloaded, editor, expectText, link, pick, results, retype, type } from "./page.ts";

/** Returns the text of every stored draft, in alphabetical order. */
async function stored(page: Page): Promise<string[]> {
  const entries = await page.evaluate(() => Object.values(localStorage) as string[]);
  return entries.map((entry) => decodeURIComponent(entry.match(/#dice=([^& ]*)/)?.[1] ?? "")).sort();
}

async function rename(page: Page, from: string, to: string): Promise<void> {
  await page.locator("#menu").click();
  await button(page, `Rename ${from}`).click();
  await page.getByLabel("Name", { exact: true }).fill(to);
  await page.keyboard.press("Enter");
  await button(page, "Close").click();
}

test("a link or another tab never overwrites a draft @firefox", async ({ page, context }) => {
  await page.goto("./");
  await retype(page, "7d7");
  const other = await context.newPage();
  await other.goto(link("7d7"));
  await editor(other).press("End");
  await type(other, "+1");
  await expect.poll(() => stored(other)).toEqual(["7d7", "7d7+1"]);

  await page.goto("./");
  await expectText(page, "7d7+1");
  await page.bringToFront();
  await editor(page).press("End");
  await type(page, "0");
  await expect.poll(() => stored(page)).toEqual(["7d7", "7d7+1", "7d7+10"]);
  await expectText(other, "7d7+1");

  await other.close();
  await page.goto("./");
  await retype(page, "d2");
  await expect.poll(() => stored(page)).toEqual(["7d7", "7d7+1", "7d7+10", "d2"]);
});

test("a draft keeps its text, view and name, and undoing stays within it @firefox", async ({
  page,
}) => {
  await page.goto(link("d4"));
  await retype(page, "7d7 # mine");
  await page.getByLabel("View").selectOption("at most");
  await page.reload();
  await expectText(page, "7d7 # mine");
  await expect(page.locator("#unsaved")).toBeHidden();
  await page.evaluate(() => history.back());
  await expectText(page, "d4");
  await expect(page.locator("#name")).toHaveText("From a link");

  await pick(page, "craps");
  await expect(page.locator("#name")).toHaveText("Craps");
  await pick(page, "mine 7d7");
  await editor(page).press("ControlOrMeta+z");
  await expectText(page, "7d7 # mine");
  await expect(page.getByLabel("View")).toHaveValue("at most");
  expect(await stored(page)).toEqual(["7d7 # mine"]);
});

test("a draft is deleted at once, and only one, and can be brought back", async ({ page }) => {
  await page.goto("./");
  await retype(page, "d7");
  await button(page, "New").click();
  await type(page, "d9");
  await page.locator("#menu").click();
  await button(page, "Delete d9").dblclick();
  expect(await stored(page)).toEqual(["d7"]);
  await expect(page.getByText("Not saved")).toBeVisible();
  await button(page, "Undo").click();
  expect(await stored(page)).toEqual(["d7", "d9"]);
  await expect(page.getByText("Not saved")).toBeHidden();

  await button(page, "Delete d9").focus();
  for (let repeats = 0; repeats < 5; repeats++) await page.keyboard.down("Enter");
  await page.keyboard.up("Enter");
  expect(await stored(page)).toEqual(["d7"]);
  await expect(button(page, "Undo")).toBeFocused();
  await page.reload();
  await expectText(page, "d9");
  await expect(page.getByText("Not saved")).toBeVisible();
});

test("with full storage, the page says so even after a reload", async ({ page }) => {
  await page.addInitScript(() => {
    Storage.prototype.setItem = () => {
      throw new Error("full");
    };
  });
  await page.goto("./");
  await retype(page, "d5");
  await expect(page.getByText("cannot keep your drafts")).toBeVisible();
  await expect(page).toHaveURL(/#dice=d5$/);
  await page.reload();
  await expectText(page, "d5");
  await expect(page.getByText("cannot keep your drafts")).toBeVisible();
  await expect(page.getByText("Not saved")).toBeVisible();
});

test("the menu names drafts, finds examples by their text, and works by keyboard", async ({
  page,
}) => {
  await page.goto(link("d4", "&from=anydice"));
  await retype(page, "function: f {\n  result: 1\n}");
  await page.locator("#menu").click();
  await expect(page.locator(".item").first()).toHaveText(/^function: f \{.* · AnyDice$/);
  await button(page, "Rename function: f {").click();
  await page.keyboard.press("Escape");
  await expect(page.locator(".item").first()).toBeFocused();
  for (const word of ["advantage", "explode"]) {
    await page.getByLabel("Search", { exact: true }).fill(word);
    await page.keyboard.press("ArrowDown");
    await expect(page.locator(".item").first()).toBeFocused();
  }
  await button(page, "Close").click();

  await rename(page, "function: f {", "Fireball v1.2");
  expect((await downloaded(page, "Save"))[0]).toBe("Fireball v1.2.anydice");
  await rename(page, "Fireball v1.2", "Fire/ice");
  await page.getByLabel("Notation").selectOption("oddsmith");
  await expect(button(page, "Save")).toBeVisible();
  expect((await downloaded(page, "Save"))[0]).toBe("Fire-ice.dice");
});

test("drafts and links of earlier releases open @firefox", async ({ page }) => {
  await page.goto("./");
  await page.evaluate(() => {
    localStorage.setItem("oddsmith draft 0.5", "1700000000000 #dice=d8%3E3&exact=1");
    localStorage.setItem("oddsmith draft 0.6", "1600000000000 #dice=d3&view=at-most My%20d3");
  });
  await page.goto("./");
  await expect(results(page)).toContainText("5/8");
  await pick(page, "My d3");
  await expect(results(page)).toContainText("66.67%");
  await page.evaluate(() => (location.hash = "#dice=d2&view=at-least&simulate=1"));
  await expect(results(page)).toContainText("10,000 trials");
});
