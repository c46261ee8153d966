// Says whether what the page shows is live, and if it is not, why and since when.

import { ApiError } from "./api.js";
import { h, slot, update } from "./dom.js";
import { clock, sentence } from "./format.js";
import { icon } from "./parts.js";

const STALE_AFTER_MS = 5000;

let watching = false;
/** When the page last had all that it asked for. */
let loadedAt = 0;
/** Since when an answer is owed. */
let owedSince = 0;
let failure = "";

/** @param {boolean} on whether the page now shows something that should be live */
export function watchFreshness(on) {
  [watching, loadedAt, owedSince, failure] = [on, 0, Date.now(), ""];
  show();
}

/** @param {unknown} [error] why the latest round of requests failed, if it did */
export function reportRound(error) {
  if (error && !(error instanceof ApiError)) reportError(error);
  if (error) failure = error instanceof ApiError ? error.message : "the console cannot show the server's reply";
  else [loadedAt, owedSince, failure] = [Date.now(), Date.now(), ""];
  show();
}

function show() {
  const late = !document.hidden && Date.now() - owedSince > STALE_AFTER_MS;
  const why = watching && (failure || (late && "the server is slow to answer"));
  const age = loadedAt ? `The last full update was at ${clock(loadedAt)}. ` : "";
  document.body.classList.toggle("stale", Boolean(why));
  update(slot("freshness"), watching && h("span.pulse", {}, why ? "Not live" : loadedAt ? "Live" : "Loading"));
  update(
    slot("trouble"),
    why && h("p", {}, icon("warning"), h("span", {}, h("strong", {}, sentence(why)), ` ${age}Trying again.`)),
  );
}

// Nothing is asked while the page is hidden, so nothing is late on its return.
document.addEventListener("visibilitychange", () => (owedSince = Date.now()));
setInterval(show, 1000);
