// Figures in all, over time and for each tool.

import { element } from "../assets/dom.js";
import { get, poll, reporting } from "./api.js";
import { chart } from "./chart.js";
import * as format from "./format.js";
import { empty, heading, link, make, panel, route, table, tabs, tiles, update } from "./parts.js";

const RANGES = { 1: "24 hours", 7: "7 days", 30: "30 days", 90: "90 days" };
const mean = (name) => (step) => (step.conversations ? step[name] / step.conversations : null);
const field = (name) => (step) => step[name];
const percentiles = (name) => ({ P50: field(`${name}_p50`), P95: field(`${name}_p95`) });

// Each is its title, its kind, how its values are written, and its series.
const CHARTS = [
  ["Conversations", "bars", format.compact, { Conversations: field("conversations") }],
  ["Tool latency", "lines", format.seconds, percentiles("latency")],
  [
    "Outcomes",
    "lines",
    format.percent,
    {
      Success: field("success_rate"),
      Cancelled: field("cancellation_rate"),
      Timeout: field("timeout_rate"),
    },
  ],
  ["First audio", "lines", format.seconds, percentiles("first_audio")],
  [
    "Mean silence",
    "lines",
    format.seconds,
    { "Dead air": mean("dead_air"), "Without speech": mean("without_speech") },
  ],
  ["Tool calls", "bars", format.compact, { Calls: field("calls") }],
  ["Retries", "bars", format.compact, { Retries: field("retries") }],
  ["Most tools at once", "bars", format.compact, { Peak: field("peak_parallel") }],
  ["Claims caught", "bars", format.compact, { Claims: field("claims_caught") }],
];

export function metrics({ query: { days = "1", tool = "" }, signal }) {
  const here = (changes) => route("metrics", { days, tool, ...changes });
  const [periods, body] = [element("div", "periods"), element("div", "stack")];

  const draw = async () => {
    const ranges = Object.entries(RANGES).map(([n, text]) => [text, here({ days: n }), n === days]);
    update(periods, tabs("Period", ranges));
    const asked = tool;
    const report = await get("report", { days, tool }, signal);
    if (asked !== tool) return;
    const known = [...choice.options].map(({ value }) => value);
    const added = [...new Set([...Object.keys(report.tools), tool])].filter(
      (n) => !known.includes(n),
    );
    choice.append(...added.map((name) => new Option(name)));
    choice.value = tool;
    update(body, ...panels(report, tool, here));
  };
  // The menu itself stays as it is, or an arrow key would take the focus away with it.
  const onchange = () => {
    tool = choice.value;
    history.replaceState(null, "", here());
    reporting(signal, draw);
  };
  const choice = make("select", { ariaLabel: "Tool", onchange }, new Option("All tools", ""));
  poll(signal, 30, draw);

  const steps = days === "1" ? "by the hour" : "by the day in UTC";
  return [heading("Metrics", `Conversations that have ended, ${steps}.`, choice, periods), body];
}

function panels(report, tool, here) {
  const figures = tool ? report.tools[tool] : report.totals;
  if (!figures?.conversations) {
    const nothing = empty("No figures yet", "A conversation is counted when it ends.");
    return [element("section", "panel", nothing)];
  }
  const labels = report.steps.map(({ start }) => label(start, report.step_seconds));
  return [
    summary(figures),
    element("div", "charts", ...CHARTS.map((each) => chart(...each, report.steps, labels))),
    panel("By tool", byTool(report.tools, here)),
    panel("Business results", results(figures.business_results)),
  ];
}

function label(start, seconds) {
  const day = { month: "short", day: "numeric", timeZone: "UTC" };
  return new Date(start).toLocaleString([], seconds > 3600 ? day : { timeStyle: "short" });
}

function summary(f) {
  const tokens = f.scripted ? "tokens, with the emulator's" : "tokens";
  const last =
    f.tokens === undefined
      ? ["Retries", format.count(f.retries), `Claims caught: ${format.count(f.claims_caught)}`]
      : [
          "Estimated cost",
          format.dollars(f.estimated_dollars),
          `${format.compact(f.tokens)} ${tokens}`,
        ];
  const deadAir = format.seconds(f.dead_air / f.conversations);
  return tiles([
    ["Conversations", format.count(f.conversations), `Tool calls: ${format.count(f.calls)}`],
    ["Tool success", format.percent(f.success_rate), `${format.percent(f.timeout_rate)} timed out`],
    ["Tool latency", format.seconds(f.latency_p50), `P95 ${format.seconds(f.latency_p95)}`],
    ["First audio", format.seconds(f.first_audio_p50), `P95 ${format.seconds(f.first_audio_p95)}`],
    ["Mean dead air", deadAir, `Longest gap ${format.seconds(f.longest_dead_air)}`],
    last,
  ]);
}

function byTool(tools, here) {
  const rows = Object.entries(tools).map(([name, figures]) => ({ name, ...figures }));
  if (!rows.length) return empty("No tool was called", "");
  const slowest = Math.max(...rows.map((row) => row.latency_p95 ?? 0));
  const column = (title, write, read) => [title, "number", (row) => write(read(row))];
  return table(
    [
      ["Tool", "name", ({ name }) => link(here({ tool: name }), name)],
      ["Latency", "gauge", (row) => gauge(slowest, row.latency_p95, row.latency_p50)],
      column("P50", format.seconds, field("latency_p50")),
      column("P95", format.seconds, field("latency_p95")),
      column("Calls", format.count, field("calls")),
      column("Success", format.percent, field("success_rate")),
      column("Timeout", format.percent, field("timeout_rate")),
      column("Cancelled", format.percent, field("cancellation_rate")),
      column("Retries", format.count, field("retries")),
      column("Mean dead air", format.seconds, mean("dead_air")),
    ],
    rows,
  );
}

function results(counts) {
  const rows = Object.entries(counts).sort((a, b) => b[1] - a[1]);
  if (!rows.length) return empty("None recorded", "A tool counts one with ctx.business_result.");
  const columns = [
    ["Result", "name", ([name]) => format.visible(name)],
    ["Share", "gauge long", ([, count]) => gauge(rows[0][1], null, count)],
    ["Count", "number", ([, count]) => format.count(count)],
  ];
  return table(columns, rows);
}

function gauge(most, ...values) {
  const bars = values.map((value) => {
    const bar = element("span");
    bar.style.width = `${value ? (value / most) * 100 : 0}%`;
    return bar;
  });
  return element("div", "", ...bars);
}
