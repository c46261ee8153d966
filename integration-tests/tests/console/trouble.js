// The serving job is dead. An operator leaves it with loss, over a connection that comes and goes.

import { TOKEN, play, shows } from "./browser.js";

await play(async (page, { reach, press, signIn, look }) => {
  const dialog = page.getByRole("dialog");

  await signIn(TOKEN);
  await shows(page.locator(".lane[data-key=blue]"), "Stalled");
  await shows(page, "blue has input and has finished none");
  await look("stalled");

  await press("link", "Plan a switch to green");
  await shows(page, "waits for old job");
  await reach(page.getByLabel("Variant", { exact: true }));
  await page.keyboard.type("I ");
  await shows(page.locator("#verdict"), "This would be refused", "loss");
  await look("refused");
  await reach(page.getByRole("checkbox", { name: /^Loss/ }));
  await page.keyboard.press("Space");
  await press("button", "Review switch…");
  await shows(dialog, "Loss.");
  await look("review-hazard");

  let posts = 0;
  await page.route("**/switches", async (route) => {
    if (route.request().method() !== "POST" || posts++ > 0) return route.continue();
    // The replica takes the request, and its reply is lost.
    await route.fetch();
    await route.abort();
  });
  await press("button", "Switch and accept loss");
  await shows(dialog, "It may have taken effect");
  await press("button", "Switch and accept loss");
  await shows(page.getByRole("region", { name: "Latest switch" }), "Completed", /It reports \d+ incident/);
  await press("link", "Full report");
  await shows(page.getByRole("group", { name: "Incidents" }), "Loss");
  await look("incidents");

  await page.context().setOffline(true);
  await shows(page, "Not live", "cannot be reached");
  await look("not-live");
  await page.context().setOffline(false);
  await shows(page, /^Live$/);
});
