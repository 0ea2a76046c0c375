const js = require("@eslint/js");
const globals = require("globals");

const MARKUP = ["innerHTML", "outerHTML", "insertAdjacentHTML"];

module.exports = [
  js.configs.recommended,
  {
    languageOptions: {
      sourceType: "script",
      globals: { ...globals.browser, benchbook: "readonly" },
    },
    rules: {
      eqeqeq: "error",
      "no-eval": "error",
      "no-redeclare": ["error", { builtinGlobals: false }],
      "no-restricted-properties": [
        "error",
        ...MARKUP.map((property) => ({ property, message: "Users' text must stay text." })),
      ],
      "no-unused-vars": ["error", { varsIgnorePattern: "^benchbook$" }],
      "no-var": "error",
      "prefer-const": "error",
      strict: ["error", "global"],
    },
  },
];
