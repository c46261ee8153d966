// The lint rules for the console and its test.

import js from "@eslint/js";
import globals from "globals";

const markup = ["innerHTML", "outerHTML", "insertAdjacentHTML", "setHTMLUnsafe", "createContextualFragment", "srcdoc"];

export default [
  { ignores: ["**/target/", "src/console/vendor/"] },
  js.configs.recommended,
  {
    rules: {
      eqeqeq: ["error", "always", { null: "ignore" }],
      "no-eval": "error",
      "no-new-func": "error",
      "no-var": "error",
      "prefer-const": "error",
    },
  },
  {
    files: ["src/console/**/*.js"],
    languageOptions: { globals: { ...globals.browser, uPlot: "readonly" } },
    rules: {
      "no-console": "error",
      "no-restricted-globals": ["error", { name: "localStorage", message: "A token must not outlive its tab." }],
      "no-restricted-properties": ["error", ...markup.map((property) => ({ property, message: "Text stays text." }))],
    },
  },
  {
    // Some of a test's functions run in the page.
    files: ["integration-tests/**/*.js"],
    languageOptions: { globals: { ...globals.node, ...globals.browser } },
  },
];
