// Keeps the bearer token for as long as the browser's tab lives.

// Consoles behind different prefixes of one origin must not send each other's tokens.
const KEY = `laneswitch token for ${location.pathname}`;

let current = withStorage((storage) => storage.getItem(KEY)) ?? null;

/**
 * A browser may deny storage. The token then lasts until the page is loaded again.
 *
 * @template T
 * @param {(storage: Storage) => T} use
 */
function withStorage(use) {
  try {
    return use(sessionStorage);
  } catch {
    return undefined;
  }
}

export function token() {
  return current;
}

/** @param {string | null} value */
export function keepToken(value) {
  current = value;
  withStorage((storage) => (value === null ? storage.removeItem(KEY) : storage.setItem(KEY, value)));
}
