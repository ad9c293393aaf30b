import js from "@eslint/js";
import globals from "globals";

const markup = ["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({
  property,
  message: "Names from a profile must stay text: use textContent.",
}));

export default [
  { ignores: ["target/", "fuzz/", "examples/", "tests/fixtures/"] },
  js.configs.recommended,
  {
    rules: {
      eqeqeq: "error",
      "no-unused-vars": ["error", { argsIgnorePattern: "^_" }],
      "no-var": "error",
      "prefer-const": "error",
    },
  },
  {
    files: ["crates/**/*.js"],
    languageOptions: { globals: globals.browser },
    rules: { "no-eval": "error", "no-restricted-properties": ["error", ...markup] },
  },
  { files: ["crates/vm/launch/*.cjs"], languageOptions: { globals: globals.node } },
  // Tests run in Node, and hand functions to the browser.
  { ignores: ["crates/**"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
