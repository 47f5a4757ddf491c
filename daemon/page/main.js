/* Signs in, follows the address, and keeps the view up to date. */

import { Address } from "./address.js";
import { callsUntil, Failure, post } from "./api.js";
import * as frame from "./frame.js";
import { heading, link, nothing } from "./parts.js";
import { balancesView } from "./view_balances.js";
import { jobView } from "./view_job.js";
import { machineView } from "./view_machine.js";
import { meView } from "./view_me.js";
import { queueView } from "./view_queue.js";
import { sharesView } from "./view_shares.js";
import { signInView } from "./view_sign_in.js";
import { sentence } from "./words.js";

/** @typedef {import("./parts.js").Content} Content */

const REST_MS = 5000;
const REST_MS_MAX = 60000;
const REST_PER_WORK = 10; // so that a busy daemon is asked less often
const PATIENCE_MS = 30000;
const PREVIEW_MS = 300;
const TYPING_MS = 200;

const VIEWS = new Map([
    ["machine", machineView], ["queue", queueView], ["job", jobView],
    ["shares", sharesView], ["balances", balancesView], ["me", meView],
]);

async function unknownView() {
    return [heading("Not found"), nothing("There is no such view", link("#machine", "See the machine"))];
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
        frame.showTrouble("");
        frame.showView(content, this.shown);
        this.shown = location.hash;
    }

    /**
     * @template T
     * @param {Promise<T>} answer
     * @param {() => Promise<Content[]>} preview
     * @param {AbortSignal} signal
     */
    async meanwhile(answer, preview, signal) {
        const slowness = new Promise((resolve) => setTimeout(resolve, PREVIEW_MS));
        if (this.shown !== location.hash && !await Promise.race([answer, slowness])) {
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
        frame.showSession(status, caller);
        this.signInNotice = "Your session has ended.";
        return (VIEWS.get(address.view) || unknownView)({
            address, call, status,
            caller: caller.name,
            meanwhile: (answer, preview) => this.meanwhile(answer, preview, signal),
        });
    }

    /** @param {Error} error */
    showFailure(error) {
        if (error instanceof Failure && error.isPassing) {
            const doubt = this.shown === location.hash ? "What you see may be out of date. " : "";
            frame.showTrouble(`${sentence(error.message)} ${doubt}Trying again…`);
            return;
        }
        if (!(error instanceof Failure)) {
            console.error(error);
        }
        this.show([heading("Cannot show this"), nothing(sentence(error.message), link("#machine", "See the machine"))]);
    }

    showSignIn() {
        this.stop();
        frame.hideSession();
        frame.showTrouble("");
        frame.showView(signInView(this.signInNotice), undefined);
        this.shown = undefined;
    }

    async refresh() {
        this.stop();
        const { loading } = this;
        const { hash } = location;
        const began = performance.now();
        const patience = setTimeout(() => loading.abort(), PATIENCE_MS);
        frame.showBusy(this.shown !== location.hash);
        const [outcome] = await Promise.allSettled([this.load(loading.signal)]);
        clearTimeout(patience);
        if (loading !== this.loading || hash !== location.hash) {
            return;
        }
        if (outcome.status === "fulfilled") {
            this.show(outcome.value);
        } else if (outcome.reason instanceof Failure && outcome.reason.status === 401) {
            this.showSignIn();
            return;
        } else {
            this.showFailure(outcome.reason);
        }
        performance.clearMeasures();
        const { duration } = performance.measure("refresh", { start: began });
        const rest = outcome.status === "fulfilled" ? Math.min(REST_PER_WORK * duration, REST_MS_MAX) : 0;
        this.stop();
        this.timer = setTimeout(() => this.refreshIfWatched(), Math.max(REST_MS, rest));
    }

    refreshIfWatched() {
        if (!document.hidden && !this.isPaused) {
            this.refresh();
        }
    }

    togglePause() {
        this.isPaused = !this.isPaused;
        frame.showPause(this.isPaused);
        this.refreshIfWatched();
    }

    /** @param {string} text */
    search(text) {
        history.replaceState(null, "", new Address(location.hash).with({ search: text, page: "" }));
        this.refreshAfter(TYPING_MS);
    }

    /** Takes the code of a link out of the address bar before anything else. */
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
            frame.showTrouble("The daemon does not answer. You may still be signed in.");
            this.refreshAfter(REST_MS);
        }
    }
}

const page = new Page();
history.scrollRestoration = "manual";
addEventListener("hashchange", () => page.followAddress());
document.addEventListener("visibilitychange", () => page.refreshIfWatched());
document.addEventListener("input", (event) => page.search(/** @type {HTMLInputElement} */ (event.target).value));
document.addEventListener("click", frame.rememberPlace);
frame.element("#pause").addEventListener("click", () => page.togglePause());
frame.element("#sign-out").addEventListener("click", () => page.signOut());
page.followAddress();
