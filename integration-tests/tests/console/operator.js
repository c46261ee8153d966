// An operator thinks better of one switch, aborts a second, and completes a third.

import assert from "node:assert/strict";
import { MARKUP, TOKEN, play, shows } from "./browser.js";

await play(async (page, { reach, press, type, signIn, look }) => {
  const latest = page.getByRole("region", { name: "Latest switch" });
  const dialog = page.getByRole("dialog");
  const lane = (name) => page.locator(`.lane[data-key=${name}]`);

  async function review(warmup) {
    await press("link", "Switch");
    await shows(page, "auto takes");
    await type("Reason", MARKUP);
    await type("Warm-up", warmup);
    await page.keyboard.press("Enter");
  }

  await signIn("not-the-token");
  await shows(page.locator("#refusal"), "token");
  await look("sign-in");
  await signIn(TOKEN);
  await shows(latest, "No switches yet");
  await shows(lane("blue"), "Serving", /^[1-9]\d*\/s$/);
  await shows(lane("green"), "Idle", "<i>2.0</i>");
  await look("status");

  await review("soon");
  await shows(page.locator("#verdict"), "must be a duration");
  await type("Warm-up", "1h");
  await shows(page, "auto takes");
  assert.equal(await page.getByRole("region", { name: "Variants" }).getByRole("radio").count(), 18);
  await look("switch");
  await page.keyboard.press("Enter");
  await shows(dialog, MARKUP, "Predicted", "green has not been seen at work");
  assert.equal(await dialog.locator(".range .span").count(), 3);
  await look("review");
  // One Enter too many lands on Cancel.
  await page.keyboard.press("Enter");
  await dialog.waitFor({ state: "detached" });

  await press("button", "Review switch…");
  await press("button", "Start the switch");
  await shows(latest, "Switch under way", MARKUP, /warm/);
  await shows(lane("green"), "Warming");
  await look("under-way");
  await press("button", "Abort…");
  await shows(dialog, MARKUP);
  await look("abort");
  await press("button", "Abort the switch");
  await shows(latest, "Aborted");
  await shows(lane("green"), "Idle");

  await review("3s");
  await press("button", "Start the switch");
  await shows(latest, "Completed", "Gap");
  await latest.locator("[data-key=gap_ms] .measured").waitFor();
  await shows(lane("green"), "Serving");
  for (const title of ["Throughput", "Latency"]) {
    const chart = page.locator(".chart", { has: page.getByRole("heading", { name: title }) });
    await chart.locator("line.cut").waitFor({ state: "attached" });
    await chart.locator("[data-phase=determination] .band").first().waitFor();
  }
  await look("completed");

  await press("link", "History");
  const entries = page.locator(".history details");
  await reach(entries.nth(0).locator("summary"));
  await page.keyboard.press("Enter");
  await shows(entries.nth(0).locator(".report"), MARKUP, "<i>2.0</i>", "release");
  await shows(entries.nth(1), "Aborted");
  await look("history");

  await press("link", "Pipelines");
  await shows(page, "1 pipeline");
  await look("pipelines");
  await page.reload();
  await shows(page, "1 pipeline");
});
