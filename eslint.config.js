import js from "@eslint/js";
import globals from "globals";

export default [
    { ignores: ["build*/", "viz-export/html/vendor/"] },
    js.configs.recommended,
    { rules: { eqeqeq: "error", "no-var": "error", "prefer-const": "error", "max-len": ["error", 120] } },
    { files: ["bench/**", "tests/**"], languageOptions: { globals: globals.node } },
    {
        files: ["viz-export/**"],
        languageOptions: { globals: { ...globals.browser, uPlot: "readonly" } },
        rules: {
            // Names from the traced program must stay text.
            "no-restricted-properties": [
                "error",
                ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({ property })),
            ],
        },
    },
];
