// Every formatter shows a missing value as a dash.
const orDash = (format) => (value) => (value == null ? "–" : format(value));
const number = (options) => new Intl.NumberFormat("en", options).format;

export const count = orDash(number());
export const compact = orDash(number({ notation: "compact", maximumSignificantDigits: 3 }));
export const percent = orDash(number({ style: "percent", maximumFractionDigits: 1 }));
export const dollars = orDash((value) =>
  value && value < 1
    ? `$${value.toFixed(4)}`
    : number({ style: "currency", currency: "USD" })(value),
);
export const seconds = orDash((value) => {
  if (value >= 7200) return `${+(value / 3600).toFixed(1)} h`;
  if (value >= 120) return `${+(value / 60).toFixed(1)} min`;
  return value && value < 1 ? `${Math.round(value * 1000)} ms` : `${+value.toFixed(1)} s`;
});
export const clock = (value) =>
  `${Math.floor(value / 60)}:${String(Math.floor(value % 60)).padStart(2, "0")}`;
const MOMENT = { month: "short", day: "numeric", hour: "numeric", minute: "2-digit" };
export const moment = (iso) => new Date(iso).toLocaleString([], MOMENT);
export const instant = (iso) => new Date(iso).toLocaleString([], { ...MOMENT, second: "2-digit" });
export const words = (name) => name[0].toUpperCase() + name.slice(1).replaceAll("_", " ");

/** Spells out characters that could hide or reorder what an operator reads. */
export const visible = (text) =>
  text.replace(
    /(?![\n\u200c\u200d])[\p{Cc}\p{Cf}]/gu,
    (c) => `\\u{${c.codePointAt(0).toString(16)}}`,
  );
export const value = (data) => visible(typeof data === "string" ? data : JSON.stringify(data));
export const caller = (id) => (id === null ? "Anonymous" : visible(id));
