//! What goes into a .vsix, beside the WebAssembly and the language server.

/// Files and folders to copy: the path in the project, and the path in the extension.
pub(crate) const COPIES: &[(&str, &str)] = &[
    ("CHANGELOG.md", "CHANGELOG.md"),
    ("LICENSE", "LICENSE"),
    ("README.md", "README.md"),
    ("docs/images", "docs/images"),
    ("language-configuration.json", "language-configuration.json"),
    ("schemas", "schemas"),
    ("snippets", "snippets"),
    ("syntaxes/opencl.tmLanguage.json", "syntaxes/opencl.tmLanguage.json"),
    ("syntaxes/host-cpp.tmLanguage.json", "syntaxes/host-cpp.tmLanguage.json"),
    ("syntaxes/host-java.tmLanguage.json", "syntaxes/host-java.tmLanguage.json"),
    ("syntaxes/host-python.tmLanguage.json", "syntaxes/host-python.tmLanguage.json"),
    ("syntaxes/host-wrapper.tmLanguage.json", "syntaxes/host-wrapper.tmLanguage.json"),
    ("syntaxes/markdown.tmLanguage.json", "syntaxes/markdown.tmLanguage.json"),
    (
        "node_modules/@wasm-fmt/clang-format/clang-format-cli.cjs",
        "dist/clang-format/clang-format-cli.cjs",
    ),
    (
        "node_modules/@wasm-fmt/clang-format/clang-format-cli.wasm",
        "dist/clang-format/clang-format-cli.wasm",
    ),
    ("crates/formatting/LLVM-LICENSE.txt", "dist/clang-format/LLVM-LICENSE.txt"),
    ("ext-wasm/media/icon.png", "media/icon.png"),
    ("ext-wasm/media/kernel.svg", "media/kernel.svg"),
];

/// Scripts to bundle with what they import: the entry point, and the path in the extension.
pub(crate) const BUNDLES: &[(&str, &str)] = &[
    ("ext-wasm/js/loader.js", "dist/extension.js"),
    // Apart from the loader, so that it is not read unless a server starts.
    ("node_modules/vscode-languageclient/lib/node/main.js", "dist/language-client.js"),
];
