// Starts the console: finds out who is asking, shows the view that the address names, and keeps it up to date.

import { ApiError, getCaller } from "./api.js";
import { dismiss } from "./confirm.js";
import { h, slot, update } from "./dom.js";
import { reportRound, watchFreshness } from "./freshness.js";
import { overview } from "./overview.js";
import { pipelinePage } from "./pipeline.js";
import { poller } from "./poller.js";
import { currentRoute } from "./routes.js";
import { signIn } from "./sign-in.js";
import { keepToken, token } from "./token.js";

// A reload of the configuration can change a token's role.
const CALLER_LASTS_MS = 10_000;

/** @type {Caller | undefined} */
let caller;
let identifiedAt = 0;
/** @type {View | undefined} */
let view;
let signingIn = false;

const polling = poller(load, (failure) => {
  if (failure instanceof ApiError && failure.status === 401) leave(token() ? failure.message : "");
  else reportRound(failure);
});

/** @type {Shell} */
const shell = { caller: () => /** @type {Caller} */ (caller), refresh: polling.restart };

/** @param {AbortSignal} signal */
async function load(signal) {
  if (Date.now() - identifiedAt > CALLER_LASTS_MS) identify(await getCaller({ signal }));
  if (!view) open();
  await view?.load(signal);
}

/** @param {Caller} [found] */
function identify(found) {
  [caller, identifiedAt] = [found, found ? Date.now() : 0];
  if (!found) return update(slot("account"));
  if (!found.authenticated) return update(slot("account"), h("span.role", {}, "No sign-in required"));
  update(
    slot("account"),
    h("span.who", { title: found.name }, found.name),
    h("span.role", {}, found.role),
    h("button.button", { type: "button", onclick: () => leave("") }, "Sign out"),
  );
}

function open() {
  const route = currentRoute();
  dismiss();
  if (!view?.enter?.(route)) {
    view?.close?.();
    view = route.pipeline ? pipelinePage(shell, route.pipeline, route) : overview(shell);
    slot("view").replaceChildren(view.element);
    watchFreshness(true);
  }
  scrollTo(0, 0);
  if (document.activeElement === document.body) view.element.querySelector("h1")?.focus({ preventScroll: true });
}

/** @param {string} why the token has stopped working, if that is the cause */
function leave(why) {
  polling.stop();
  dismiss();
  view?.close?.();
  [view, signingIn] = [undefined, true];
  keepToken(null);
  identify();
  watchFreshness(false);
  update(slot("announcer"));
  signIn(slot("view"), why, (found) => {
    signingIn = false;
    identify(found);
    polling.restart();
  });
}

addEventListener("hashchange", () => {
  if (signingIn) return;
  if (caller) open();
  polling.restart();
});
watchFreshness(true);
polling.restart();
