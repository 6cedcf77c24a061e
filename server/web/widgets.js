// The parts that several pages have.
import { h } from "./dom.js";
import { capital, signed, words } from "./format.js";
import { here, hrefTo, hrefWith } from "./place.js";

const TONES = {
  promoted: "good",
  rejected: "bad",
  rolled_back: "bad",
  withdrawn: "bad",
  quarantined: "bad",
  open: "busy",
  gating: "busy",
  waiting: "busy",
  on_probation: "busy",
};

export const link = (href, ...text) => h("a", { href }, text);
export const networkLink = (name) => (name ? link(hrefTo("networks", name), name) : "–");
export const volunteerLink = (name) => (name ? link(hrefTo("contributors", name), name) : "–");
export const badge = (state) => h(`span.badge.${TONES[state] ?? "plain"}`, words(state));
export const empty = (...text) => h("p.empty", text);
export const note = (...text) => h("p", h("small", text));
export const heading = (title, ...extras) =>
  h("div.row.spread", h("h1", title), h("div.row", extras));

export function button(href, text, isCurrent = false) {
  return h("a.button", { href, "aria-current": isCurrent && "true" }, text);
}

export function download(href, text, name = "") {
  return h("a.button", { href, download: name }, text);
}

/** `title` is a text, or a list of one and of what goes to its right. */
export function card(title, ...content) {
  const [text, ...extras] = [title].flat(2);
  return h(
    "section.card",
    text && h("div.row.spread", h("h2", text), h("div.row", extras)),
    content,
  );
}

/** Each is [label, value, remark]. */
export function tiles(...entries) {
  return h(
    "div.tiles",
    entries.map(([label, value, remark]) =>
      h("div.card", h("small", label), h("strong", value), h("small", remark)),
    ),
  );
}

/** Each is [label, value], or false. */
export function facts(...entries) {
  return h(
    "dl",
    entries.filter(Boolean).map(([label, value]) => [h("dt", label), h("dd", value)]),
  );
}

export function elo(value, low, high) {
  return value === null
    ? "–"
    : [signed(value), low < high && h("small", ` ${signed(low)} to ${signed(high)}`)];
}

/** Each column is [title, row => content], and may add a class: "number" or "prose". */
export function table(columns, rows, ifEmpty) {
  if (rows.length === 0) return empty(ifEmpty);
  const shown = columns.filter(Boolean);
  const head = h(
    "tr",
    shown.map(([title, , kind]) => h("th", { scope: "col", class: kind }, title)),
  );
  const body = rows.map((row) =>
    h(
      "tr",
      shown.map(([, cell, kind]) => h("td", { class: kind }, cell(row))),
    ),
  );
  return h("div.scroller", { tabindex: 0 }, h("table", h("thead", head), h("tbody", body)));
}

/** For a list from the API, whose cursor is in the address. */
export function pager({ next }, onward = "Older") {
  const isFirst = here().query.cursor === undefined;
  if (isFirst && next === null) return null;
  return h(
    "nav.row",
    { "aria-label": "More rows" },
    !isFirst && button(hrefWith({ cursor: null }), "Back to the start"),
    next !== null && button(hrefWith({ cursor: next }), `${onward} →`),
  );
}

export function warnings({ alerts, paused }) {
  return h(
    "div.stack",
    paused && h("p.notice.busy", "The operator has paused this run."),
    alerts.map(({ text }) => h("p.notice.bad", capital(text))),
  );
}

/**
 * A form whose values are parameters in the address. Each field is {name, label}, with `options`
 * as [value, text] pairs, or else an input's `type`.
 */
export function filters(...fields) {
  const control = ({ name, options, type = "text", placeholder }) =>
    options
      ? h(
          "select",
          { name },
          options.map(([value, text]) => h("option", { value }, text)),
        )
      : h("input", { name, type, placeholder, autocapitalize: "none" });
  const form = h(
    "form.row",
    fields.map((field) => h("label", field.label, control(field))),
    fields.some(({ options }) => !options) && h("button", "Show"),
  );
  let shownFor = null; // the address that the fields agree with
  const apply = (event) => {
    event.preventDefault();
    location.hash = hrefWith({ ...Object.fromEntries(new FormData(form)), cursor: null });
    shownFor = location.hash;
  };
  form.onsubmit = apply;
  form.onchange = (event) => event.target.matches("select") && apply(event);
  form.key = `filters ${fields.map(({ name }) => name)}`;
  form.update = () => {
    if (shownFor === location.hash) return;
    shownFor = location.hash;
    for (const { name } of fields) form.elements[name].value = here().query[name] ?? "";
  };
  form.update();
  return form;
}

/** Lines for a shell, with a button that copies them. */
export function command(...lines) {
  const copy = async ({ currentTarget }) => {
    const text = currentTarget.previousSibling;
    getSelection().selectAllChildren(text);
    // Only a secure page has the clipboard.
    if (navigator.clipboard) await navigator.clipboard.writeText(text.textContent);
    else document.execCommand("copy");
  };
  return h(
    "div.command",
    h("pre", lines.filter(Boolean).join("\n")),
    h("button", { type: "button", onclick: copy }, "Copy"),
  );
}
