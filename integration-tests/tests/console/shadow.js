// An operator begins a shadow run of a faulty lane, reads what differs, and ends the run.

import assert from "node:assert/strict";
import { TOKEN, play, shows } from "./browser.js";

await play(async (page, { press, type, signIn, look }) => {
  await signIn(TOKEN);
  await press("link", "Shadow");
  await type("Fields to ignore", "lane");
  await press("button", "Begin run…");
  await press("button", "Begin");
  await shows(page.getByRole("dialog"), "is not a JSON pointer");
  await press("button", "Close");

  await type("Fields to ignore", "/lane");
  await look("shadow-request");
  await press("button", "Begin run…");
  await press("button", "Begin");
  await shows(page, "Fail", "Different: /score");
  const marked = await page.locator(".sample").first().locator("mark").allInnerTexts();
  assert.match(marked.join(""), /^\s*"score": [1-9]\d*\s+"score": 0\s*$/);
  await look("shadow-report");

  await press("button", "End run…");
  await press("button", "End");
  await shows(page, "Last shadow run of green", "It ended because release ended it");
});
