// Calls the service. Paths are relative, such as "v1/queries", so the console works behind a path prefix.
import { parse } from "./json.js";
import { signIn, token } from "./token.js";

/** What the service answered instead of doing as asked. The status is 0 if it did not answer. */
export class Refusal extends Error {
  /**
   * @param {number} status
   * @param {{error: string, line?: number, column?: number}} answer
   */
  constructor(status, { error, line, column }) {
    super(error);
    this.status = status;
    this.line = line;
    this.column = column;
  }
}

/**
 * Is a template tag that escapes each value, as in url`v1/queries/${name}` or url`#/views/${name}`.
 * @param {TemplateStringsArray} parts
 * @param {...(string | number)} values
 */
export function url(parts, ...values) {
  return String.raw({ raw: parts }, ...values.map(encodeURIComponent));
}

/**
 * Returns a response whose status is good, or throws a Refusal. If a token is needed, it asks for one and tries again.
 * @param {string} path
 * @param {RequestInit} options
 * @returns {Promise<Response>}
 */
export async function request(path, options) {
  for (;;) {
    const sent = token();
    const headers = { Accept: "application/json", ...(sent && { Authorization: `Bearer ${sent}` }) };
    const response = await fetch(path, { ...options, headers, cache: "no-store" }).catch((error) => {
      throw options.signal?.aborted ? error : new Refusal(0, { error: "The service does not answer. Is it still running?" });
    });
    if (response.ok) return response;
    const answer = await response.json().catch(() => null); // a proxy's error may be HTML
    if (response.status !== 401 || !response.headers.get("WWW-Authenticate")?.startsWith("Bearer")) {
      throw new Refusal(response.status, answer?.error ? answer : { error: `The answer was HTTP ${response.status}.` });
    }
    if (token() === sent) await signIn(sent ? "The service does not know that token. Give the token itself, not its hash." : "");
  }
}

/**
 * @param {string} path
 * @param {AbortSignal} signal
 * @returns {Promise<any>} the JSON that a GET answers
 */
export async function get(path, signal) {
  return parse(await (await request(path, { signal })).text());
}

/**
 * Has no signal, since leaving a page must not cut a change short.
 * @param {"POST" | "PUT" | "DELETE"} method
 * @param {string} path
 * @param {string} [body]
 * @returns {Promise<any>} the JSON that it answers
 */
export async function send(method, path, body) {
  return parse(await (await request(path, { method, body })).text());
}
