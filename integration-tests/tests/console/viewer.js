// A viewer, whose token is for one pipeline, looks on while a switch runs, and tries every button.

import assert from "node:assert/strict";
import { MARKUP, ORIGIN, TOKEN, play, shows } from "./browser.js";

await play(async (page, { press, signIn, look }) => {
  const writes = [];
  page.on("request", (request) => request.method() === "POST" && writes.push(request.url().split("/").pop()));

  await signIn(TOKEN);
  await shows(page, "support", "viewer", "Switch under way", MARKUP);
  assert(await page.getByRole("button", { name: "Abort…" }).isDisabled());
  await press("button", "Abort…");
  await look("viewer-status");

  await press("link", "Switch");
  await page.getByRole("radio").first().waitFor();
  assert(await page.getByRole("button", { name: "Review switch…" }).isDisabled());
  await press("button", "Review switch…");
  await look("viewer-switch");
  assert.equal(await page.getByRole("dialog").count(), 0);
  assert.deepEqual(new Set(writes), new Set(["plans"]));

  await page.goto(`${ORIGIN}/#/pipelines/another`);
  await shows(page.locator("main").getByRole("alert"), "another");
  await look("denied");

  await press("button", "Sign out");
  await page.reload();
  await page.getByRole("heading", { name: "Sign in" }).waitFor();
  assert.equal(await page.evaluate(() => sessionStorage.length + localStorage.length + document.cookie.length), 0);
});
