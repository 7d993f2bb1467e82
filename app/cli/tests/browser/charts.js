// Checks a page of charts. Usage: node charts.js PAGE CHARTS TEXT [SCREENSHOT]
import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { withPage } from "./open.js";

const [file, charts, text, screenshot] = process.argv.slice(2);

/** The labels of a chart that leave its frame, or that lie flat and run into one another. */
function misplacedLabels(svg) {
  const frame = svg.getBoundingClientRect();
  const labels = [...svg.querySelectorAll("text")].map((label) => ({ label, box: label.getBoundingClientRect() }));
  const flat = labels.filter(({ label }) => !label.hasAttribute("transform"));
  const outside = ({ box }) => box.left < frame.left || box.right > frame.right || box.top < frame.top || box.bottom > frame.bottom;
  const meet = (a, b) => a !== b && a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
  const crowded = flat.filter(({ box }) => flat.some((other) => meet(box, other.box)));
  return [...labels.filter(outside), ...crowded].map(({ label }) => label.textContent);
}

await withPage(file, async (page) => {
  assert.ok((await page.innerText("body")).includes(text), `the page lacks ${text}`);
  assert.equal(await page.locator("script, img, i").count(), 0);
  if (screenshot) await page.screenshot({ path: screenshot, fullPage: true });

  const figures = await page.locator("figure").all();
  assert.equal(figures.length, Number(charts));
  for (const figure of figures) {
    assert.deepEqual(await figure.locator("svg").evaluate(misplacedLabels), []);
    const drawn = await figure.locator(".datum").count();
    assert.ok(drawn > 0);

    // Every mark has its number in the table, and in the CSV.
    assert.ok(!(await figure.locator("table").isVisible()));
    await figure.locator("summary").click();
    const cells = await figure.locator("td.figure").allInnerTexts();
    assert.equal(cells.filter((cell) => cell !== "-").length, drawn);
    assert.ok(await figure.locator("table").isVisible());
  }
  const [download] = await Promise.all([page.waitForEvent("download"), figures[0].locator("a[download]").click()]);
  const lines = (await readFile(await download.path(), "utf8")).trimEnd().split("\n");
  assert.equal(lines.length, await figures[0].locator("tr").count());

  // A saved chart is well-formed XML, and is the chart on the page.
  for (const link of await page.locator("figcaption a").all()) {
    const saved = await readFile(new URL(await link.evaluate((anchor) => anchor.href)), "utf8");
    const [onPage, inFile] = await link.evaluate((anchor, svg) => [
      anchor.closest("figure").querySelector("svg").textContent,
      new DOMParser().parseFromString(svg, "image/svg+xml").documentElement.textContent,
    ], saved);
    assert.equal(inFile, onPage);
  }

  await page.setViewportSize({ width: 400, height: 800 });
  assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= window.innerWidth));
});
