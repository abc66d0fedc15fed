import js from "@eslint/js";

export default [
  js.configs.recommended,
  {
    rules: {
      curly: "error",
      eqeqeq: "error",
      "max-len": ["error", 100],
      "max-lines-per-function": ["error", 70],
      "no-shadow": "error",
      "no-var": "error",
      "prefer-const": "error",
      // The type checker knows the globals of each side.
      "no-undef": "off",
    },
  },
];
