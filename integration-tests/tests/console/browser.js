// Opens the console for a script, and watches for what must never happen in any of them.

import assert from "node:assert/strict";
import { join } from "node:path";
import { chromium } from "playwright-core";

export const { URL: ORIGIN, PIPELINE, TOKEN, MARKUP } = process.env;

const SIZES = { narrow: { width: 360, height: 740 }, wide: { width: 1280, height: 800 } };

export async function play(script) {
  const browser = await chromium.launch({ executablePath: process.env.CHROMIUM, args: ["--no-proxy-server"] });
  // Without a graphics card, the diagram's animation would take a whole core.
  const page = await browser.newPage({ viewport: SIZES.wide, reducedMotion: "reduce" });
  const faults = [];
  page.setDefaultTimeout(60_000);
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on("request", (request) => request.url().startsWith(`${ORIGIN}/`) || faults.push(`asked ${request.url()}`));
  page.on("request", (request) => request.url().includes(TOKEN) && faults.push("the token is in an address"));
  // A breach of the policy is logged as an error. So is each refusal by the API, which the scripts bring about.
  page.on("console", (message) => {
    if (message.type() === "error" && !message.location().url.includes("/v1/")) faults.push(message.text());
  });
  try {
    await page.goto(ORIGIN);
    await script(page, user(page));
    assert.deepEqual(faults, []);
    console.log("The script has run to its end.");
  } catch (error) {
    console.error(faults, await page.locator("body").innerText());
    throw error;
  } finally {
    await browser.close();
  }
}

/** Someone who has no mouse. */
function user(page) {
  async function reach(target) {
    await target.waitFor();
    for (let presses = 0; !(await target.evaluate((element) => element === document.activeElement)); presses++) {
      assert(presses < 100, `Tab does not lead to ${target}`);
      await page.keyboard.press("Tab");
    }
  }

  async function press(role, name, key = "Enter") {
    await reach(page.getByRole(role, { name, exact: true }));
    await page.keyboard.press(key);
  }

  async function type(label, text) {
    await reach(page.getByLabel(label, { exact: true }));
    await page.keyboard.press("Control+A");
    await page.keyboard.type(text);
  }

  async function signIn(token) {
    await type("Token", token);
    await page.keyboard.press("Enter");
  }

  /** Requires the view to fit each screen, and to have made no element of a user's text. */
  async function look(view) {
    for (const [name, size] of Object.entries(SIZES)) {
      await page.setViewportSize(size);
      await page.waitForFunction((width) => document.documentElement.scrollWidth <= width, size.width);
      const folder = process.env.LANESWITCH_SCREENSHOTS;
      const fullPage = !(await page.getByRole("dialog").count());
      if (folder) await page.screenshot({ path: join(folder, `${view}-${name}.png`), fullPage });
    }
    assert.equal(await page.locator("body :is(b, i, script, img[src=x])").count(), 0);
    assert.equal(await page.evaluate(() => window.harmed), undefined);
  }

  return { reach, press, type, signIn, look };
}

/** Waits until this part of the page shows each text. */
export async function shows(part, ...texts) {
  for (const text of texts) await part.getByText(text).filter({ visible: true }).first().waitFor();
}
