import { byId } from "../assets/dom.js";

const PATIENCE_MS = 15_000;
const MANGLED = "This address is not one of the console's. Choose a page above.";

export class Refused extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** A value that lasts as long as the tab. Several agents may be mounted on one site. */
export function stored(name) {
  const key = `meantime console ${name} ${location.pathname}`;
  return {
    get: () => JSON.parse(sessionStorage.getItem(key)),
    set: (value) =>
      value ? sessionStorage.setItem(key, JSON.stringify(value)) : sessionStorage.removeItem(key),
  };
}

export const token = stored("token");
export const signedOut = (error) => dispatchEvent(new CustomEvent("signed-out", { detail: error }));

export function get(path, query = {}, signal = undefined) {
  return send(`${path}?${search(query)}`, {}, signal);
}

export function post(path, body = {}) {
  return send(path, { method: "POST", body: JSON.stringify(body) });
}

/** A query string, without what is empty. */
export const search = (query) => new URLSearchParams(Object.entries(query).filter(([, v]) => v));

/** Runs `work` now, then every few seconds while the tab shows, until it returns false. */
export async function poll(signal, seconds, work) {
  for (let first = true; !signal.aborted; first = false) {
    if ((first || !document.hidden) && (await reporting(signal, work)) === false) return;
    await new Promise((resolve) => setTimeout(resolve, seconds * 1000));
  }
}

/** Shows a failure until `work` next succeeds. Returns false if trying again cannot help. */
export async function reporting(signal, work) {
  const banner = byId("problem");
  try {
    const result = await work();
    if (banner.cause === work) banner.textContent = "";
    return result;
  } catch (error) {
    if (signal.aborted) return false;
    if (!(error instanceof Refused)) throw error;
    if (error.status === 401) signedOut(error);
    else Object.assign(banner, { textContent: wording(error), cause: work });
    return !error.status || error.status >= 500;
  }
}

// A page takes its requests' parameters from its address, and from nowhere else.
const wording = ({ status, message }) => ([404, 422].includes(status) ? MANGLED : message);

async function send(path, options, signal) {
  const headers = { "Content-Type": "application/json" };
  if (token.get()) headers.Authorization = `Bearer ${token.get()}`;
  const signals = [AbortSignal.timeout(PATIENCE_MS), signal].filter(Boolean);
  let response, body;
  try {
    response = await fetch(`api/${path}`, {
      ...options,
      headers,
      signal: AbortSignal.any(signals),
    });
    body = JSON.parse(await response.text(), exactly);
  } catch {
    throw new Refused(0, "The server cannot be reached, so this page may be out of date.");
  }
  signal?.throwIfAborted();
  if (!response.ok) throw new Refused(response.status, body.detail);
  return body;
}

// An approver must see a long account number as it is, not rounded.
function exactly(key, value, context) {
  const isRounded = Number.isInteger(value) && !Number.isSafeInteger(value);
  return isRounded && context ? JSON.rawJSON(context.source) : value;
}
