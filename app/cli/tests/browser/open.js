import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

/** Opens a file in headless Chromium for `check`, and fails if the page errs or asks for anything else. */
export async function withPage(file, check) {
  const executablePath = process.env.CHROMIUM ?? execFileSync("which", ["chromium"]).toString().trim();
  const browser = await chromium.launch({ executablePath });
  try {
    const page = await browser.newPage({ viewport: { width: 1280, height: 800 }, offline: true });
    const url = pathToFileURL(file).href;
    const problems = [];
    page.on("pageerror", (error) => problems.push(error.message));
    page.on("console", (message) => message.type() === "error" && problems.push(message.text()));
    page.on("request", (request) => request.url() !== url && problems.push(`asked for ${request.url()}`));
    await page.goto(url);
    await check(page);
    assert.deepEqual(problems, []);
  } finally {
    await browser.close();
  }
}
