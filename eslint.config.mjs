import js from "@eslint/js";

const HTML_SINKS = ["innerHTML", "outerHTML", "insertAdjacentHTML"];

export default [
  js.configs.recommended,
  // tsc finds undefined names, and knows the globals that the files define for each other.
  { rules: { "no-undef": "off", eqeqeq: ["error", "smart"], "prefer-const": "error", "no-eval": "error" } },
  {
    rules: {
      // Unlike no-nested-ternary, this also finds one inside a call, an array or a template literal.
      "no-restricted-syntax": [
        "error",
        {
          selector: "ConditionalExpression ConditionalExpression",
          message: "Do not nest conditional expressions: use `if`, a named value or a lookup table.",
        },
      ],
    },
  },
  {
    files: ["theme/assets/js/**/*.js", "theme/live/*.js"],
    languageOptions: { sourceType: "script" },
    rules: {
      "no-unused-vars": ["error", { varsIgnorePattern: "^Cca" }],
      "no-restricted-properties": [
        "error",
        ...HTML_SINKS.map((property) => ({ property, message: "Transcript text stays text: use Cca.el." })),
      ],
    },
  },
];
