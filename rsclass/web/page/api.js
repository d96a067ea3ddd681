// Requests to the server. Addresses are relative, so they keep the token and work behind a proxy.

export const STALE = 409;
export const OUTDATED = 410;
export const REFUSED = 400;
export const NO_ANSWER = 0;

/** @typedef {Record<string, string | number | boolean | number[]>} Query */

export class RequestError extends Error {
  /**
   * @param {string} message
   * @param {number} status
   */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/**
 * @param {string} name
 * @param {Query} query
 */
export function address(name, query = {}) {
  const fields = new URLSearchParams(Object.entries(query).map(([key, value]) => [key, String(value)]));
  return `api/${name}${fields.size ? "?" : ""}${fields}`;
}

/**
 * @param {string} url
 * @param {RequestInit} options
 */
export async function request(url, options = {}) {
  const response = await fetch(url, options).catch(() => {
    throw new RequestError("The studio does not answer. Is rsclass still running?", NO_ANSWER);
  });
  if (response.ok) return response;
  const isJson = response.headers.get("content-type") === "application/json";
  const message = isJson ? (await response.json()).error : await response.text();
  throw new RequestError(message, response.status);
}

/**
 * @param {string} name
 * @param {Query} query
 * @returns {Promise<any>}
 */
export async function get(name, query = {}) {
  return (await request(address(name, query))).json();
}

/**
 * @param {string} name
 * @param {object} fields
 * @returns {Promise<any>}
 */
export async function post(name, fields = {}) {
  const options = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(fields) };
  return (await request(address(name), options)).json();
}
