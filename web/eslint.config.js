import js from "@eslint/js";
import prettier from "eslint-config-prettier";
import vue from "eslint-plugin-vue";
import globals from "globals";
import ts from "typescript-eslint";

export default ts.config(
  { ignores: ["src/gen"] },
  js.configs.recommended,
  ts.configs.recommended,
  vue.configs["flat/recommended"],
  prettier,
  { languageOptions: { globals: globals.browser, parserOptions: { parser: ts.parser } } },
);
