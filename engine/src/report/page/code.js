// Rust source, and differences between sources.
"use strict";

/** Longer lines are not coloured, so that none can stall the page. */
const LONGEST_COLOURED = 1000;
const CONTEXT_LINES = 3;

function coloured(text) {
  const nodes = (token) => {
    if (typeof token === "string") return token;
    return Array.isArray(token) ? token.map(nodes) : el(`span.rust-${token.type}`, nodes(token.content));
  };
  return text.length > LONGEST_COLOURED ? text : nodes(Prism.tokenize(text, Prism.languages.rust));
}

/** One line, which wraps a little to the right of its own indentation. */
function codeLine(text, tag = "span") {
  const line = el(`${tag}.line`, coloured(text), "\n");
  line.style.setProperty("--hang", `${Math.min(text.search(/[^ ]|$/), 16) + 4}ch`);
  return line;
}

/** A line of prose in which backticks mark code. */
function withCode(text) {
  return text.split(/`([^`]+)`/).map((part, index) => (index % 2 === 1 ? el("code", part) : part));
}

function sourceView(source) {
  const lines = source.trimEnd().split("\n");
  return el(
    "pre.code",
    { tabIndex: 0 },
    lines.map((text) => codeLine(text)),
  );
}

function diffView(before, after) {
  const [old, fresh] = [before, after].map((source) => `${source.trimEnd()}\n`);
  const patch = Diff.structuredPatch("", "", old, fresh, "", "", { context: CONTEXT_LINES, timeout: 1000 });
  if (!patch) return el("p.caption", "The two differ too much to compare line by line.");
  if (patch.hunks.length === 0) return el("p.caption", "The sources are the same.");
  const kinds = { "+": "ins", "-": "del" };
  const line = (text) => codeLine(text.slice(1), kinds[text[0]]);
  const hunk = ({ newStart, lines }) => [el("span.place", `line ${newStart}\n`), lines.map(line)];
  return el("pre.code", { tabIndex: 0 }, patch.hunks.map(hunk));
}
