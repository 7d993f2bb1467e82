// Drives the pipeline viewer. Usage: node viewer.js PAGE TITLE [SCREENSHOT]
import assert from "node:assert/strict";
import { withPage } from "./open.js";

const [file, title, screenshot] = process.argv.slice(2);

await withPage(file, async (page) => {
  const shown = (pattern) => page.locator("#status").filter({ hasText: pattern }).waitFor();
  const picture = () => page.locator("#pipeline").evaluate(async (canvas) => {
    await new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
    return canvas.toDataURL();
  });
  const [, start] = /from instruction (\d+)\. It is shaded/.exec(await page.textContent("#opening"));
  const onHotLoop = new RegExp(`^Instructions ${start - 3} to \\d+, of 100000 recorded from 0\\.`);
  assert.ok(start > 3);
  await shown(onHotLoop);
  assert.equal(await page.textContent("h1"), title);
  assert.match(await page.textContent("#summary"), /times as fast/);
  assert.match(await page.textContent("#report"), /BOTTLENECKS/);

  await page.fill("#go", "50000");
  await shown(/^Instructions 49997 to/);
  const missingColours = await page.evaluate(() => {
    const canvas = document.querySelector("#pipeline");
    const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    const drawn = new Set();
    for (let at = 0; at < data.length; at += 4) drawn.add(`rgb(${data[at]}, ${data[at + 1]}, ${data[at + 2]})`);
    return [...document.querySelectorAll("#legend span")].map((swatch) => swatch.style.background).filter((colour) => !drawn.has(colour));
  });
  assert.deepEqual(missingColours, []);

  const before = await picture();
  await page.click("#zoom-in");
  assert.notEqual(await picture(), before);
  await page.click("#zoom-out");
  assert.equal(await picture(), before);

  const box = await page.locator("#pipeline").boundingBox();
  const tips = [];
  for (let row = 0; row < 20; row++) {
    await page.mouse.move(box.x + 500, box.y + 36 + 16 * row + 8);
    await page.locator("#tooltip").filter({ hasText: new RegExp(`^${49997 + row} `) }).waitFor();
    tips.push(await page.textContent("#tooltip"));
  }
  assert.ok(tips.every((tip) => /\.kernel:\d+ /.test(tip)), tips.join("\n\n"));
  assert.ok(tips.some((tip) => /stalled \d+ cycles?: operand\n(.*\n)*waited for \d+: /.test(tip)), tips.join("\n\n"));
  if (screenshot) await page.screenshot({ path: screenshot });

  // The work in a frame must not grow with the trace.
  const mostRectangles = await page.evaluate(async () => {
    const scroller = document.querySelector("#scroller");
    const pen = document.querySelector("#pipeline").getContext("2d");
    const fillRect = pen.fillRect.bind(pen);
    let [count, most] = [0, 0];
    pen.fillRect = (...rectangle) => (count++, fillRect(...rectangle));
    for (let frame = 0; frame <= 60; frame++) {
      count = 0;
      scroller.scrollTop = (frame * scroller.scrollHeight) / 60;
      await new Promise(requestAnimationFrame);
      most = Math.max(most, count);
    }
    return most;
  });
  assert.ok(mostRectangles > 0 && mostRectangles < 1000, `${mostRectangles} rectangles in a frame`);
  await shown(/ to 99999, of 100000 /);

  await page.click("#next-stall");
  assert.notEqual(await page.inputValue("#go"), "50000");
  await page.click("#hot-loop");
  await shown(onHotLoop);
});
