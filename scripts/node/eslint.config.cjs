// scripts/check-page says where @eslint/js is.
const { configs } = require("@eslint/js");

const markup = ["innerHTML", "outerHTML", "insertAdjacentHTML", "setHTMLUnsafe", "write"];

module.exports = [{
  files: ["**/*.js", "**/*.cjs"],
  rules: {
    ...configs.recommended.rules,
    "no-undef": "off", // the type checker knows the browser's names
    eqeqeq: "error",
    semi: "error",
    "no-eval": "error",
    "no-new-func": "error",
    "no-var": "error",
    "prefer-const": "error",
    "max-lines": ["error", 200],
    "no-restricted-properties": ["error", ...markup.map(property => ({ property, message: "Names from the program must stay text." }))],
  },
}];
