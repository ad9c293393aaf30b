// Reads what `saved::pack` writes: base64 of gzip of JSON. The script of a flame graph SVG includes this module.

/** A saved profile has three parts between colons, and its tables are the second. @param {string} text */
export async function unpack(text) {
  const binary = atob(text.includes(":") ? text.split(":", 2)[1] : text);
  const packed = new Uint8Array(binary.length);
  for (let index = 0; index < binary.length; index++) packed[index] = binary.charCodeAt(index);
  return new Response(new Response(packed).body?.pipeThrough(new DecompressionStream("gzip"))).json();
}
