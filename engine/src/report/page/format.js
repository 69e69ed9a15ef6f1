// Numbers and names, for people.
"use strict";

const MISSING = "–";

const whole = d3.format(",d");
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 }).format;
const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;
const words = (name) => name.replaceAll("_", " ");
const clipped = (text, length) => (text.length > length ? `${text.slice(0, length - 1)}…` : text);

/** A cost or a fitness, with enough digits to tell near ones apart. */
function number(value) {
  if (value == null) return MISSING;
  const size = Math.abs(value);
  if (size >= 1e9 || (size < 0.01 && size > 0)) return value.toExponential(3);
  return d3.format(size >= 100 || size === 0 ? ",.2~f" : ".4f")(value);
}

function percent(share) {
  return `${d3.format(Math.abs(share) < 0.01 ? ".2~r" : ",.1f")(100 * share)}%`;
}

function duration(seconds) {
  if (seconds < 120) return `${Math.round(seconds)} s`;
  return seconds < 7200 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

const money = (cost) => (cost == null ? MISSING : d3.format(cost < 0.1 ? ".2~r" : ",.2f")(cost));
const tokensOf = (usage) => usage.input_tokens + usage.output_tokens;
const setting = (value) => (typeof value === "string" ? value : JSON.stringify(value));

/** What a pointer shows of a candidate. */
function tooltip(candidate) {
  const { id, operator, score, cause, idea } = candidate;
  const result = cause ? words(cause) : `fitness ${number(score?.fitness)} · mean cost ${number(score?.mean_cost)}`;
  return [`#${id} · ${clipped(operator, 40)}`, result, clipped(idea, 120)].join("\n").trim();
}
