// A spreadsheet belongs to its program, in the draft and in the link.
import { expect, test } from "@playwright/test";
import { button, editor, expectText, link, pick, results } from "./page.ts";

const PROGRAM = '"{u}": u.damage for u in data\nexpect "{u} hurts": mean(u.damage) > 2 for u in data';

test("pasted cells are kept with the draft, and travel in the link @firefox", async ({
  page,
  browser,
}) => {
  await page.goto(link(PROGRAM));
  await button(page, "Add data").click();
  await button(page, "Use this data").click();
  await expect(page.locator("#data-fault")).toContainText("Paste some cells");
  await page.locator("#data-cells").fill("Name\tDamage\nRat & Co\td2\nÖger <b>\t2D6+1\n");
  await button(page, "Use this data").click();
  await expectText(page, `let data = use "data.csv"\n${PROGRAM}`);
  await expect(results(page).locator(".failed")).toHaveText(/Rat & Co hurts: 1.50 is not above 2/);
  await expect(results(page).locator(".passed")).toHaveText("Passed: Öger <b> hurts");

  const stranger = await browser.newPage();
  await stranger.goto(page.url());
  await expect(results(stranger)).toContainText("1 of 2 expectations holds.");
  await stranger.close();

  await page.goto("./");
  await button(page, "data.csv").click();
  await page.locator("#data-cells").fill("Name;Damage\nRat;2,5\n");
  await button(page, "Use this data").click();
  await expect(results(page)).toContainText("1 of 1 expectation holds.");
  await expectText(page, `let data = use "data.csv"\n${PROGRAM}`);

  await button(page, "data.csv").click();
  await button(page, "Remove").click();
  await expect(page.locator("#problem")).toContainText("no file data.csv");
});

test("a CSV file can be opened, and one that is not UTF-8 says how to save it", async ({ page }) => {
  await page.goto(link("sum([u.cost for u in my_army])"));
  const choose = (input: string, buffer: Buffer) =>
    page.locator(input).setInputFiles({ name: "My army.csv", mimeType: "text/csv", buffer });
  await choose("#file", Buffer.from("Name,Cost\nÖger,3", "latin1"));
  await expect(page.locator("#data-fault")).toContainText("CSV UTF-8");
  await choose("#data-file", Buffer.from("\ufeffName,Cost\r\nÖger,3\r\nRat,1O\r\n"));
  await expect(page.locator("#data-name")).toHaveValue("My army.csv");
  await button(page, "Use this data").click();
  await expect(page.locator("#notices")).toContainText("My army.csv, row 3, column Cost has 1O");
});

test("an example brings its data, and a percentage gets a control", async ({ page }) => {
  await page.goto(link("d4"));
  await pick(page, "skirmish");
  await expect(button(page, "units.csv")).toBeVisible();
  await expect(results(page).locator(".heat td")).toHaveCount(64);
  await expect(results(page).locator(".failed")).toContainText("Berserkers");
  await editor(page).fill("let p = 60%\n1 - p");
  await page.getByRole("spinbutton").fill("75");
  await expectText(page, "let p = 75%\n1 - p");
  await expect(results(page)).toContainText("25.00%");
});
