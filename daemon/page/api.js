/* Requests to the daemon. The types in Api are made from the .proto files by tests/lint-scripts. */

const KEY_NAME = "fairshare-session-key";
const UNAVAILABLE = 503;

/** A request was refused, or got no answer. */
export class RequestError extends Error {
    /**
     * @param {number} status
     * @param {string} message
     */
    constructor(status, message) {
        super(message);
        this.status = status;
    }

    /** Whether the same request may well succeed later. */
    get isTemporary() {
        return this.status === 408 || this.status === 429 || this.status > 501;
    }
}

/** Other ports of this host are sent the session's cookie, but cannot read this key. */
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
    const response = await fetch(path, { method: "POST", headers, body: JSON.stringify(request), signal })
        .catch(() => undefined);
    // A proxy's own error page is not JSON.
    const answer = response && await response.json().catch(() => undefined);
    if (response && answer && response.ok) {
        return answer;
    }
    const status = response && !response.ok ? response.status : UNAVAILABLE;
    const fallback = status > 501 ? "the daemon does not answer" : `the request was refused with status ${status}`;
    throw new RequestError(status, (answer && answer.message) || fallback);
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
    return (method, request) => post(`fairshare.v1.Service/${method}`, request, signal);
}
