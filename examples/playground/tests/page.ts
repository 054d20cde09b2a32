import { readFileSync } from "node:fs";
import { type Page, expect } from "@playwright/test";

export const SLOW = "def f(n) = if n == 0 then d6 else f(n - 1) * f(n - 1) % 10007; f(60) + f(90)";

export const link = (text: string, choices = "") => `./#dice=${encodeURIComponent(text)}${choices}`;
export const editor = (page: Page) => page.getByRole("textbox", { name: "Dice program" });
export const results = (page: Page) => page.locator("#results");
export const status = (page: Page) => page.locator("#status");
export const button = (page: Page, name: string | RegExp) =>
  page.getByRole("button", { name, exact: true });

export async function expectText(page: Page, text: string): Promise<void> {
  await expect
    .poll(async () => (await page.locator(".cm-line").allTextContents()).join("\n"))
    .toBe(text);
}

/** Key by key, in the place of all that is there. */
export async function retype(page: Page, text: string): Promise<void> {
  await editor(page).click();
  await page.keyboard.press("ControlOrMeta+a");
  await page.keyboard.press("Backspace");
  await type(page, text);
}

export async function type(page: Page, text: string): Promise<void> {
  for (const [place, line] of text.split("\n").entries()) {
    if (place) await page.keyboard.press("Enter");
    await page.keyboard.type(line, { delay: 5 });
  }
}

export async function pick(page: Page, words: string): Promise<void> {
  await page.locator("#menu").click();
  await page.getByLabel("Search", { exact: true }).fill(words);
  await page.locator(".item").first().click();
}

export async function downloaded(page: Page, name: string): Promise<[name: string, text: string]> {
  const [file] = await Promise.all([page.waitForEvent("download"), button(page, name).click()]);
  return [file.suggestedFilename(), readFileSync(await file.path(), "utf8")];
}
