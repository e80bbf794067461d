import { fileURLToPath } from "node:url";
import js from "@eslint/js";
import globals from "globals";
import typescript from "typescript-eslint";

const root = fileURLToPath(new URL(".", import.meta.url));

export default [
  { ignores: ["**/target/", "**/.venv/"] },
  js.configs.recommended,
  { rules: { eqeqeq: "error", "no-var": "error", "prefer-const": ["error", { destructuring: "all" }] } },
  { files: ["crates/idwell-server/page/**", "tests/web/**"], languageOptions: { globals: globals.browser } },
  { ignores: ["crates/idwell-server/page/**"], languageOptions: { globals: globals.node } },
  ...typescript.config({
    files: ["clients/typescript/src/**/*.ts"],
    extends: [typescript.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: root } },
    rules: {
      "@typescript-eslint/no-confusing-void-expression": "off",
      "@typescript-eslint/restrict-template-expressions": ["error", { allowNumber: true }],
    },
  }),
];
