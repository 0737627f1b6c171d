// JSON.parse rounds integers beyond 2^53, and an int column has 64 bits.

const token = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;
const mark = "\ud800"; // no key of the service's can be half of a surrogate pair, as it writes only UTF-8

/**
 * Parses JSON. An integer that a number cannot hold becomes a bigint.
 * @param {string} text
 * @returns {any}
 */
export function parse(text) {
  if (!/[:,[]-?\d{16}/.test(text)) return JSON.parse(text);
  const marked = text.replace(token, (t) => (/^-?\d+$/.test(t) && !Number.isSafeInteger(Number(t)) ? `{"${mark}":"${t}"}` : t));
  return JSON.parse(marked, (_, value) => (value?.[mark] ? BigInt(value[mark]) : value));
}

/**
 * Is the reverse of `parse`.
 * @param {unknown} value
 */
export function stringify(value) {
  const text = JSON.stringify(value, (_, v) => (typeof v === "bigint" ? { [mark]: String(v) } : v));
  return text.replace(/\{"\\ud800":"(-?\d+)"\}/g, "$1");
}

/**
 * Yields the objects of an answer that has one on each line, as many at a time as have come. Leaving the loop hangs up.
 * @param {Response} response
 * @returns {AsyncGenerator<any[]>}
 */
export async function* objects(response) {
  const reader = /** @type {ReadableStream<BufferSource>} */ (response.body).pipeThrough(new TextDecoderStream()).getReader();
  try {
    for (let rest = ""; ; ) {
      const { done, value } = await reader.read();
      if (done) return;
      const lines = (rest + value).split("\n");
      rest = lines.pop() ?? "";
      yield lines.map(parse);
    }
  } finally {
    reader.cancel().catch(() => {}); // it fails only as the read did
  }
}
