// Places in the console, as fragments of its address. The server has only one page, wherever it is mounted.

/** @param {Route} route */
export function href({ pipeline, tab, item }) {
  const parts = [pipeline, tab, item].filter((part) => part !== undefined);
  return ["#", "pipelines", ...parts.map(encodeURIComponent)].join("/");
}

/** @returns {Route} */
export function currentRoute() {
  try {
    const [, root, pipeline, tab, item] = location.hash.split("/").map(decodeURIComponent);
    // A name such as `..` would lead a request out of its route.
    return root === "pipelines" && /^[\w-]+$/.test(pipeline ?? "") ? { pipeline, tab, item } : {};
  } catch {
    return {};
  }
}
