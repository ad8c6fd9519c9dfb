// node browser.mjs PAGE FROM TO: visits each report of the page, zooms, selects FROM to TO seconds, and prints what it shows.
// NODE_PATH must lead to playwright-core.
import assert from "node:assert/strict";
import { execSync } from "node:child_process";
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";

const { chromium } = createRequire(import.meta.url)("playwright-core");
const [address, from, to] = [pathToFileURL(process.argv[2]).href, Number(process.argv[3]), Number(process.argv[4])];
const executablePath = execSync("command -v chromium", { encoding: "utf8" }).trim();
const browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic", "--disable-background-networking"] });
try {
  const page = await browser.newPage({ viewport: { width: 1400, height: 1100 } });
  const troubles = [];
  page.on("console", (message) => troubles.push(message.text()));
  page.on("pageerror", (error) => troubles.push(error.stack));
  page.on("dialog", (dialog) => troubles.push(dialog.message()));
  page.on("request", (request) => request.url().startsWith(address) || troubles.push(request.url()));
  await page.goto(address);
  await page.waitForSelector("main[data-drawn]");
  console.log(`first paint: ${await page.evaluate(() => performance.getEntriesByName("first-contentful-paint")[0]?.startTime)}`);
  console.log(`drawn: ${await page.evaluate(() => performance.now())}`);
  for (const text of await page.locator(".finding li").allTextContents()) console.log(`finding: ${text}`);
  for (const text of (await page.locator("g.frame title").allTextContents()).slice(0, 50)) console.log(`frame: ${text}`);

  const timeline = page.locator(".timeline");
  if (to > from) {
    const shown = async () => (await timeline.getAttribute("data-shown")).split(":").map(Number);
    const track = timeline.locator(".track .u-over").first();
    const moveTo = async (seconds) => {
      const [[first, last], box] = [await shown(), await track.boundingBox()];
      await page.mouse.move(box.x + (box.width * (seconds - first)) / (last - first), box.y + box.height / 2, { steps: 3 });
    };
    const whole = await shown();
    await moveTo((from + to) / 2);
    await page.keyboard.down("Control");
    await page.mouse.wheel(0, -100);
    await page.keyboard.up("Control");
    await page.waitForFunction((before) => document.querySelector(".timeline").dataset.shown !== before, whole.join(":"));
    const zoomed = await shown();
    assert(zoomed[1] - zoomed[0] < whole[1] - whole[0]);
    await moveTo(Math.max(from, zoomed[0] + 0.01));
    await page.mouse.down();
    await moveTo(Math.min(to, zoomed[1] - 0.01));
    await page.mouse.up();
    assert(await page.locator(".tip").isVisible());
    console.log(`command: ${await page.locator(".command").textContent()}`);
    for (const row of (await page.locator(".selection .function tr").all()).slice(0, 1)) console.log(`leader: ${await row.innerText()}`);
    await timeline.press("Escape");
    assert.deepEqual(await shown(), whole);
    await timeline.press("+");
    await timeline.press("Enter");
    assert(await page.locator(".command").isVisible());
  }

  for (const link of await page.locator("nav a").all()) {
    await link.click();
    await page.waitForSelector(`main[data-drawn="${(await link.getAttribute("href")).slice(1)}"]`);
    const card = page.locator(".card:has(.scroll)").first();
    await card.locator("th button").first().click();
    assert(await card.locator("th[aria-sort]").isVisible());
    await card.getByRole("button", { name: "SQL", exact: true }).click();
    assert.match(await card.locator(".sql").innerText(), /SELECT/);
    for (const search of await page.getByRole("searchbox").all()) {
      await page.getByRole("button", { name: "Bottom-up" }).click();
      await search.fill("all");
      assert.match(await page.locator(".details").innerText(), /100.0 %/);
    }
  }
  await page.getByRole("button", { name: "Light or dark" }).click();
  assert.equal(await page.locator("html").getAttribute("data-theme"), "dark");
  assert.equal(await page.locator("img").count(), 0);
  assert.deepEqual(troubles, []);
} finally {
  await browser.close();
}
