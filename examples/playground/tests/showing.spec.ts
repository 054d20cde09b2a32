// What the page shows belongs to the text beside it.
import { expect, test } from "@playwright/test";
import { SLOW, button, editor, expectText, link, pick, results, retype, status } from "./page.ts";

test("opens on an example, asks no other host, and follows its controls", async ({
  page,
  context,
}) => {
  const hosts = new Set<string>();
  context.on("request", (request) => hosts.add(new URL(request.url()).host));
  await page.goto("./");
  await expect(status(page)).toContainText("Loading");
  await expect(results(page).locator("dd").first()).toHaveText("mean 12.50");
  await results(page).locator(".tip").nth(6).hover();
  await expect(page.getByRole("tooltip")).toContainText("three dice: 74.07%");

  const bonus = page.getByLabel("bonus", { exact: true });
  await bonus.fill("10");
  await bonus.press("ArrowDown");
  await expect(results(page)).toContainText("19.50");
  await bonus.fill("1e3");
  await expect(page.locator("#controls")).toContainText("it is still 9");
  await bonus.fill(".25");
  await expect(editor(page)).toContainText("let bonus = 0.25");

  await button(page, "Roll once").click();
  await expect(page.locator(".roll")).toHaveCount(2);
  await expect(page.locator(".roll").last().locator(".die")).toHaveCount(4);
  await expect(page.locator(".die s")).toHaveCount(1);
  await expect(page.locator("#rolls")).toContainText("Each line is a separate roll");

  await retype(page, "let hard = false\nd6 + oops");
  await expect(page.locator(".roll")).toHaveCount(0);
  await expect(page.locator("#problem")).toContainText("oops");
  await page.getByRole("switch", { name: "hard" }).check();
  await expectText(page, "let hard = true\nd6 + oops");

  await retype(page, "");
  await expect(results(page)).toBeEmpty();
  await expect(page.locator("#problem")).toBeHidden();
  await expect(button(page, "Copy table")).toBeDisabled();
  expect([...hosts]).toEqual(["localhost:4317"]);
});

test("results are marked as old during a run, after Stop and after an error", async ({ page }) => {
  const old = page.getByText("Old results");
  await page.goto(link("2d6"));
  await expect(results(page)).toContainText("16.67%");
  await expect(old).toBeHidden();
  await editor(page).fill(SLOW);
  await expect(status(page)).toContainText(/\d s: /);
  await expect(old).toBeInViewport();
  await expect(status(page)).toContainText(/^[3-9] s: /);
  await page.getByLabel("View").selectOption("at most");
  expect(await status(page).textContent()).toMatch(/^([3-9]|\d\d) s: /);
  await button(page, "Stop").click();
  await page.getByLabel("View").selectOption("summary");
  await button(page, "Copy link").click();
  await expect(status(page)).toHaveText("Stopped.");
  await expect(button(page, "Estimate instead")).toBeVisible();
  await expect(old).toBeVisible();
  await editor(page).fill("d6 +");
  await expect(page.locator("#problem")).toContainText("stops short");
  await page.getByLabel("Fractions").check();
  await expect(page.locator("#problem")).toContainText("stops short");
  await expect(old).toBeVisible();
  await expect(button(page, "Download CSV")).toBeDisabled();
});

test("a spare worker takes over from a slow run, and from a dead worker", async ({ page }) => {
  await page.goto(link(`let n = 1\n${SLOW}`));
  await expect(status(page)).toContainText(/\d s: /);
  // Only the spare can find the controls now.
  await expect(page.getByLabel("n", { exact: true })).toBeVisible();
  await expect.poll(() => page.workers().length).toBe(2);
  await page.workers()[1].evaluate(() => 0);
  await editor(page).fill("d5");
  await expect(status(page)).not.toContainText("Loading");
  await expect(results(page)).toContainText("20.00%");

  await expect.poll(() => page.workers().length).toBe(2);
  await page.workers()[0].evaluate(() => reportError(new Error("out of order")));
  await expect(status(page)).toContainText("stopped unexpectedly");
  await editor(page).fill("d8");
  await expect(results(page)).toContainText("12.50%");
});

test("a failed download says so, and can be tried again", async ({ page, context }) => {
  await context.route("**/*.wasm", (route) => route.abort());
  await page.goto(link("d4"));
  await expect(status(page)).toContainText("could not be downloaded");
  await context.unrouteAll();
  await button(page, "Try again").click();
  await expect(results(page)).toContainText("25.00%");
});

test("an estimate is offered where it helps, and its link repeats it @firefox", async ({
  page,
}) => {
  await page.goto(link("mean(d1000000000)"));
  await expect(page.locator("#problem")).toContainText("too many outcomes");
  await expect(page.locator("#problem")).toContainText("the limit here is 2,000,000 outcomes");
  await expect(button(page, /Estimate/)).toHaveCount(0);
  await retype(page, 'table summary\n"small": 2d6\n"huge": d1000000000 % 7');
  await button(page, /Estimate/).click();
  await expect(status(page)).toContainText(/An estimate from [\d,]+ trials/);
  const [address, figures] = [page.url(), await results(page).innerText()];
  expect(address).toMatch(/&trials=\d+&seed=\d+&exact-rows=1$/);
  await expect(results(page).locator("dd").first()).toHaveText("mean 7.00");
  await page.reload();
  await expect(results(page)).toContainText("huge");
  expect(await results(page).innerText()).toBe(figures);
  await page.evaluate(() => (location.hash = "#dice=d6&trials=100&seed=1"));
  await button(page, "More trials").click();
  await expect(status(page)).toContainText("An estimate from 400 trials");
});

test("has the examples and the whole manual, and `use` finds nothing else", async ({ page }) => {
  await page.goto("./");
  await pick(page, "twilight");
  await page.getByLabel("View").selectOption("summary");
  await expect(results(page).getByRole("rowheader", { name: "d6 (b = 8)" })).toBeVisible();
  await results(page).getByRole("table").last().scrollIntoViewIfNeeded();
  await pick(page, "pig");
  await expect(page.locator("#strategy").getByRole("table")).toContainText("2 to 19");
  await expect(results(page).locator("dd, td").first()).toBeInViewport();
  await button(page, "Roll once").click();
  await expect(page.locator(".roll").last().locator(".die").first()).toBeVisible();

  await pick(page, "shut the box");
  const rows = page.locator("#strategy table").last().locator("tbody tr:visible");
  await expect(page.locator("#strategy")).toContainText("Left out");
  await expect(page.locator("#strategy")).not.toContainText("--show");
  await page.getByLabel("Find a position").fill("1 2 3 9, 12");
  await expect(page.getByLabel("All rows")).toBeChecked();
  await expect(page.locator("#strategy")).not.toContainText("Left out");
  await expect(rows).toHaveCount(1);
  await page.getByLabel("Find a position").fill("");
  await page.getByLabel("roll", { exact: true }).check();
  await expect(page.locator("#strategy").getByRole("columnheader", { name: "open" })).toBeHidden();

  await editor(page).fill('use "cookbook/pig.dice"\n"mine": turn(20)');
  await expect(results(page)).toContainText("mine");
  await editor(page).fill('use "../tmp/other.dice"\nd6');
  await expect(page.locator("#problem")).toContainText("no file ../tmp/other.dice");

  await page.locator("#menu").click();
  await expect(page.locator(".item", { hasText: "D&D" })).toHaveCount(2);
  await expect(
    page.locator(".item", { hasText: ".dice" }).filter({ hasNotText: "(edited)" }),
  ).toHaveCount(0);
  await page.keyboard.press("Escape");
  const [manual] = await Promise.all([
    page.waitForEvent("popup"),
    page.getByRole("link", { name: "Reference" }).click(),
  ]);
  await expect(manual.getByRole("link").first()).toHaveText("Tutorial");
  await expect(manual.getByRole("link")).toHaveCount(15);
  await manual.getByRole("link", { name: "The language" }).click();
  await manual.getByRole("navigation").getByRole("link", { name: "Clauses" }).click();
  await expect(manual.getByRole("heading", { name: "Clauses" })).toBeInViewport();
});

test("a roll shows a card by its name, or else by its values", async ({ page }) => {
  await page.goto("./");
  await editor(page).fill(
    'draw(2, deck{[name: "Llanowar Elves", cost: 1], [rank: 7, suit: "hearts"]}).cost',
  );
  await button(page, "Roll once").click();
  await expect(page.locator(".die.card")).toHaveText(["Llanowar Elves", "7 hearts"]);
  await editor(page).fill('d{"success, advantage and a triumph"}');
  await button(page, "Roll once").click();
  await expect(page.locator(".die")).toHaveText("success, advantage and a triumph");
  await editor(page).fill("let r = d6; r given r == 100");
  await button(page, "Roll once").click();
  await expect(page.locator("#problem")).toContainText("can never hold");

  await editor(page).fill("d6!\n2 * d4");
  await expect(results(page).locator("svg").getByText("0%", { exact: true })).toHaveCount(2);
});

test("a link's text never becomes markup", async ({ page }) => {
  const markup = "</style></svg><img id=x src=x onerror=alert(1)>";
  await page.goto(link(`table "${markup}"\n"${markup}": d{"${markup}", "b"}`, `&view=${markup}`));
  await expect(results(page).getByRole("heading")).toHaveText(markup);
  await results(page).locator(".tip").first().hover();
  await button(page, "Roll once").click();
  await expect(page.locator("#rolls")).toContainText(markup);
  await editor(page).fill(`1 + "${markup.slice(14, 30)}"`);
  await expect(page.locator("#problem")).toContainText("<img");
  await expect(page.locator("#x")).toHaveCount(0);
});

test.describe("on a phone", () => {
  test.use({ viewport: { width: 320, height: 740 }, colorScheme: "dark", hasTouch: true });

  test("the answer is on the first screen, and all can be read", async ({ page }) => {
    await page.goto(link("n d6 for n in 1..12", "&exact=1"));
    await expect(results(page).locator("dd").first()).toBeInViewport({ ratio: 1 });
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(320);
    await expect(page.locator("body")).toHaveCSS("background-color", "rgb(20, 23, 28)");
    const sizes = await results(page)
      .locator("svg text")
      .evaluateAll((texts: SVGTextElement[]) =>
        texts.map(
          (text) => parseFloat(getComputedStyle(text).fontSize) * (text.getScreenCTM()?.a ?? 0),
        ),
      );
    expect(Math.min(...sizes)).toBeGreaterThanOrEqual(11);
    await results(page).locator(".tip").nth(30).tap();
    await expect(page.getByRole("tooltip")).toBeVisible();
    await expect(page.getByText("Scroll sideways")).toBeVisible();

    await editor(page).fill("40d6 > 140");
    await expect(results(page).getByTitle("Show the exact fraction")).toHaveText(/^0\.48\d{4}…$/);
    await results(page).getByTitle("Show the exact fraction").click();
    await expect(results(page).locator(".unfolded")).toHaveText(/^\d{25,}\/\d{25,}$/);

    const label = "a label that is far too long to stand beside its bar";
    await editor(page).fill(`let alpha = 1\nlet beta = 2\nlet gamma = 3\n"${label}": d6 > 2\nd4 > 1`);
    await expect(results(page).locator("svg")).toContainText("beside its bar");
    await expect(results(page).locator("svg")).not.toContainText("…");
    await page.evaluate(() => scrollTo(0, 0));
    await expect(page.getByLabel("gamma")).toBeInViewport({ ratio: 1 });
    await expect(button(page, "Download CSV")).toBeInViewport();
    await page.locator("#menu").click();
    expect((await page.locator(".item").first().boundingBox())?.width).toBeGreaterThan(200);
    await page.keyboard.press("Escape");
    const file = { name: "a.dice", mimeType: "text/plain", buffer: Buffer.from([0xff]) };
    await page.locator("#file").setInputFiles(file);
    await expect(page.getByRole("alert").getByText("could not be opened")).toBeInViewport();

    await editor(page).fill(SLOW);
    await page.evaluate(() => scrollTo(0, 0));
    await expect(button(page, "Stop")).toBeInViewport();
  });

  test("it works by keyboard", async ({ page }) => {
    await page.goto(link("d6"));
    const reached = [];
    for (let presses = 0; presses < 13; presses++) {
      await page.keyboard.press("Tab");
      reached.push(
        await page.evaluate(() => document.activeElement?.id || document.activeElement?.role),
      );
    }
    expect(reached).toEqual(expect.arrayContaining(["menu", "roll", "textbox", "view", "exact"]));
  });
});
