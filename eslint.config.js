import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["**/target/", "**/.venv/"] },
  js.configs.recommended,
  { rules: { eqeqeq: "error", "no-var": "error", "prefer-const": ["error", { destructuring: "all" }] } },
  { files: ["crates/idwell-server/page/**", "tests/web/**"], languageOptions: { globals: globals.browser } },
  { ignores: ["crates/idwell-server/page/**"], languageOptions: { globals: globals.node } },
];
