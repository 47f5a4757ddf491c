/* Requests to the daemon. The types in Api are made from the .proto files by tests/lint-scripts. */

const KEY_NAME = "fairshare-session-key";

/** The daemon has answered, and the answer is no. */
export class Refusal extends Error {
    /**
     * @param {number} status
     * @param {string} message
     */
    constructor(status, message) {
        super(message);
        this.status = status;
    }

    /** Whether the same request may well succeed later. */
    get isPassing() {
        return this.status === 408 || this.status === 429 || this.status > 501;
    }
}

/** Other ports of this host are sent the cookie, but cannot read this. */
function sessionKey() {
    const key = localStorage.getItem(KEY_NAME) || crypto.getRandomValues(new Uint32Array(4)).join("-");
    localStorage.setItem(KEY_NAME, key);
    return key;
}

/**
 * @param {string} path
 * @param {object} request
 * @param {AbortSignal} [signal]
 */
export async function post(path, request, signal) {
    const headers = { "Content-Type": "application/json", "Fairshare-Session-Key": sessionKey() };
    const response = await fetch(path, { method: "POST", headers, body: JSON.stringify(request), signal });
    if (!response.ok) {
        // A proxy's refusal is not JSON.
        const { message } = await response.json().catch(() => ({}));
        throw new Refusal(response.status, message || `the server answered with status ${response.status}`);
    }
    return response;
}

/**
 * @typedef {<Method extends keyof Api.Methods>(method: Method, request: Api.Methods[Method]["request"])
 *     => Promise<Api.Methods[Method]["response"]>} Call
 */

/**
 * @param {AbortSignal} signal
 * @returns {Call}
 */
export function callsUntil(signal) {
    return async (method, request) => (await post(`fairshare.v1.Service/${method}`, request, signal)).json();
}
