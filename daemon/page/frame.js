/* What stands around the views in index.html, and where the user is put on going to another. */

import { Address } from "./address.js";
import { patch } from "./patch.js";
import { instant } from "./words.js";

/** @param {string} selector Of something that is always there. */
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

/** @param {string} text Empty if there is none. */
export function showTrouble(text) {
    patch(element("#trouble"), text ? [text] : []);
    document.body.classList.toggle("troubled", text !== "");
}

/** @param {boolean} isBusy Whether what is shown is not yet what the address asks for. */
export function showBusy(isBusy) {
    element("main").setAttribute("aria-busy", String(isBusy));
}

/** @param {boolean} isPaused */
export function showPause(isPaused) {
    element("#pause").textContent = isPaused ? "Resume" : "Pause";
    document.body.classList.toggle("paused", isPaused);
}

/** For the Back button. The browser would scroll before the view has been loaded. */
export function rememberPlace() {
    history.replaceState({ top: scrollY }, "");
}

/**
 * Addresses that differ in anything else show the same thing in another way.
 * @param {string} hash
 */
function subjectOf(hash) {
    const address = new Address(hash);
    return [address.view, ...["id", "partition", "project", "page"].map((name) => address.text(name))].join("\n");
}

/**
 * @param {import("./parts.js").Content[]} content
 * @param {string | undefined} before The address of what it replaces.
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
