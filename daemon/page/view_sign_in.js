/* The view for a user who is not signed in. It says how to get a link. */

import { htmlElement as h } from "./charts.js";

/** @param {string} notice */
export function signInView(notice) {
    return [h("section", { class: "card sign-in" },
        h("h1", { tabindex: -1 }, "Sign in"),
        notice && h("p", { class: "warning", role: "alert" }, notice),
        h("p", {}, "Log in to the cluster, and run:"),
        h("pre", {}, h("code", {}, "fsctl page")),
        h("p", {}, "Open the link that it prints. The link works once, and signs you in as yourself."))];
}
