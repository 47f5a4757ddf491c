/* Signs in, follows the address, and keeps the view up to date. */

import { Address } from "./address.js";
import { callsUntil, post, RequestError } from "./api.js";
import { emptyState, heading, link } from "./components.js";
import { sentence } from "./format.js";
import * as layout from "./layout.js";
import { balancesView } from "./view_balances.js";
import { jobView } from "./view_job.js";
import { machineView } from "./view_machine.js";
import { meView } from "./view_me.js";
import { queueView } from "./view_queue.js";
import { sharesView } from "./view_shares.js";
import { signInView } from "./view_sign_in.js";

/** @typedef {import("./components.js").Content} Content */

const REFRESH_MS = 5000;
const REFRESH_MS_MAX = 60000;
const BACKOFF_FACTOR = 10; // the pause, in multiples of the last load time, so a busy daemon is asked less often
const TIMEOUT_MS = 30000;
const PREVIEW_MS = 300;
const TYPING_MS = 200;

const VIEWS = new Map([
    ["machine", machineView], ["queue", queueView], ["job", jobView],
    ["shares", sharesView], ["balances", balancesView], ["me", meView],
]);

async function unknownView() {
    return [heading("Not found"), emptyState("There is no such view", link("#machine", "See the machine"))];
}

class Page {
    constructor() {
        this.loading = new AbortController();
        this.timer = 0;
        this.isPaused = false;
        /** The address of what is shown. @type {string | undefined} */
        this.shown = undefined;
        /** Why the user is not signed in, if that is known. */
        this.signInNotice = "";
    }

    stop() {
        this.loading.abort();
        this.loading = new AbortController();
        clearTimeout(this.timer);
    }

    /** @param {number} delay */
    refreshAfter(delay) {
        this.stop();
        this.timer = setTimeout(() => this.refresh(), delay);
    }

    /** @param {Content[]} content */
    show(content) {
        layout.showError("");
        layout.showView(content, this.shown);
        this.shown = location.hash;
    }

    /**
     * @template T
     * @param {Promise<T>} answer
     * @param {() => Promise<Content[]>} preview
     * @param {AbortSignal} signal
     */
    async withPreview(answer, preview, signal) {
        const previewDelay = new Promise((resolve) => setTimeout(resolve, PREVIEW_MS));
        if (this.shown !== location.hash && !await Promise.race([answer, previewDelay])) {
            const content = await Promise.race([answer.then(() => undefined), preview()]);
            if (content && !signal.aborted) {
                this.show(content);
            }
        }
        return answer;
    }

    /** @param {AbortSignal} signal */
    async load(signal) {
        const address = new Address(location.hash);
        const call = callsUntil(signal);
        const [status, caller] = await Promise.all([call("GetStatus", {}), call("GetCaller", {})]);
        layout.showSession(status, caller);
        this.signInNotice = "Your session has ended.";
        return (VIEWS.get(address.view) || unknownView)({
            address, call, status,
            caller: caller.name,
            withPreview: (answer, preview) => this.withPreview(answer, preview, signal),
        });
    }

    /** @param {Error} error */
    showFailure(error) {
        if (error instanceof RequestError && error.isTemporary) {
            const caveat = this.shown === location.hash ? "What you see may be out of date. " : "";
            layout.showError(`${sentence(error.message)} ${caveat}Trying again…`);
            return;
        }
        if (!(error instanceof RequestError)) {
            console.error(error);
        }
        const explanation = emptyState(sentence(error.message), link("#machine", "See the machine"));
        this.show([heading("Cannot show this"), explanation]);
    }

    showSignIn() {
        this.stop();
        layout.hideSession();
        layout.showError("");
        layout.showView(signInView(this.signInNotice), undefined);
        this.shown = undefined;
    }

    async refresh() {
        this.stop();
        const { loading } = this;
        const { hash } = location;
        const began = performance.now();
        const timeout = setTimeout(() => loading.abort(), TIMEOUT_MS);
        layout.showBusy(this.shown !== location.hash);
        const [outcome] = await Promise.allSettled([this.load(loading.signal)]);
        clearTimeout(timeout);
        if (loading !== this.loading || hash !== location.hash) {
            return;
        }
        if (outcome.status === "fulfilled") {
            this.show(outcome.value);
        } else if (outcome.reason instanceof RequestError && outcome.reason.status === 401) {
            this.showSignIn();
            return;
        } else {
            this.showFailure(outcome.reason);
        }
        performance.clearMeasures();
        const { duration } = performance.measure("refresh", { start: began });
        const pause = outcome.status === "fulfilled" ? Math.min(BACKOFF_FACTOR * duration, REFRESH_MS_MAX) : 0;
        this.stop();
        this.timer = setTimeout(() => this.refreshIfActive(), Math.max(REFRESH_MS, pause));
    }

    refreshIfActive() {
        if (!document.hidden && !this.isPaused) {
            this.refresh();
        }
    }

    togglePause() {
        this.isPaused = !this.isPaused;
        layout.showPause(this.isPaused);
        this.refreshIfActive();
    }

    /** @param {string} text */
    search(text) {
        history.replaceState(null, "", new Address(location.hash).with({ search: text, page: "" }));
        this.refreshAfter(TYPING_MS);
    }

    /** Signs in if the address has a link's code, which it first removes from the address bar. */
    async followAddress() {
        const code = new URLSearchParams(location.hash.slice(1)).get("code");
        if (code !== null) {
            this.stop();
            history.replaceState(null, "", "#machine");
            await post("sign-in", { code }).catch((error) => {
                this.signInNotice = sentence(error.message);
            });
        }
        await this.refresh();
    }

    async signOut() {
        this.stop();
        try {
            await post("sign-out", {});
            this.signInNotice = "You have signed out.";
            this.showSignIn();
        } catch {
            layout.showError("The daemon does not answer. You may still be signed in.");
            this.refreshAfter(REFRESH_MS);
        }
    }
}

const page = new Page();
history.scrollRestoration = "manual";
addEventListener("hashchange", () => page.followAddress());
document.addEventListener("visibilitychange", () => page.refreshIfActive());
document.addEventListener("input", (event) => page.search(/** @type {HTMLInputElement} */ (event.target).value));
document.addEventListener("click", layout.rememberScroll);
layout.element("#pause").addEventListener("click", () => page.togglePause());
layout.element("#sign-out").addEventListener("click", () => page.signOut());
page.followAddress();
