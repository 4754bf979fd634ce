// The rules for all of the project's JavaScript and TypeScript. Run ESLint in the project's root.
import js from "@eslint/js";
import globals from "globals";
import typescript from "typescript-eslint";

export default [
  { ignores: ["**/dist/", "clients/typescript/src/operations.ts"] },
  js.configs.recommended,
  ...typescript.configs.recommended.map((config) => ({ ...config, files: ["**/*.{ts,mts}"] })),
  { files: ["internal/transport/**"], languageOptions: { globals: globals.browser } },
  { files: ["internal/test/**"], languageOptions: { globals: globals.node } },
];
