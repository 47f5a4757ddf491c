/* The fixed parts of index.html around the views, and the focus and scroll position when the view changes. */

import { Address } from "./address.js";
import { instant } from "./format.js";
import { patch } from "./patch.js";

/** @param {string} selector Must match an element that is always there. */
export function element(selector) {
    return /** @type {HTMLElement} */ (document.querySelector(selector));
}

/**
 * @param {Api.GetStatusResponse} status
 * @param {Api.GetCallerResponse} caller
 */
export function showSession(status, caller) {
    element("nav").hidden = element("#session").hidden = false;
    element("#sign-out").hidden = caller.proof !== "PROOF_SESSION";
    patch(element("#caller"), [caller.name]);
    patch(element("#clock"), [`${instant(status.time)} UTC`]);
}

export function hideSession() {
    element("nav").hidden = element("#session").hidden = true;
}

/** @param {string} text An empty text clears the error. */
export function showError(text) {
    patch(element("#trouble"), text ? [text] : []);
    document.body.classList.toggle("troubled", text !== "");
}

/** @param {boolean} isBusy True until the view that the address names has been loaded. */
export function showBusy(isBusy) {
    element("main").setAttribute("aria-busy", String(isBusy));
}

/** @param {boolean} isPaused */
export function showPause(isPaused) {
    element("#pause").textContent = isPaused ? "Resume" : "Pause";
    document.body.classList.toggle("paused", isPaused);
}

/** For the Back button. The browser would restore the position too early, before the view has been loaded. */
export function rememberScroll() {
    history.replaceState({ top: scrollY }, "");
}

/**
 * What an address shows. Its other parameters only filter or format that, and do not move the focus.
 * @param {string} hash
 */
function subjectOf(hash) {
    const address = new Address(hash);
    return [address.view, ...["id", "partition", "project", "page"].map((name) => address.text(name))].join("\n");
}

/**
 * @param {import("./components.js").Content[]} content
 * @param {string | undefined} before The address of the view that this one replaces.
 */
export function showView(content, before) {
    const { view } = new Address(location.hash);
    const focused = document.activeElement;
    patch(element("main"), content);
    showBusy(false);
    document.title = `${element("h1").textContent} · fairshared`;
    for (const tab of element("nav").children) {
        tab.setAttribute("aria-current", tab.getAttribute("href") === `#${view}` ? "page" : "false");
    }
    if (before === location.hash) {
        return;
    }
    const isTyping = focused instanceof HTMLInputElement && focused.isConnected;
    const hasMoved = before !== undefined && subjectOf(before) !== subjectOf(location.hash) && !isTyping;
    if (hasMoved) {
        element("h1").focus({ preventScroll: true });
    }
    if (hasMoved || before === undefined) {
        scrollTo(0, history.state ? history.state.top : 0);
    }
}
