// Builds elements. Strings only ever become text nodes or attribute values, so no name can become markup.

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, ...children);
}

/** Replaces the children. Arrays are flattened, and false and null are left out. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child !== false && child != null));
  return element;
}

export function html(tag, attributes = {}, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

export function svg(tag, attributes = {}, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

export function table(headings, rows) {
  return html(
    "div",
    { class: "scrolls" },
    html(
      "table",
      {},
      html(
        "thead",
        {},
        html(
          "tr",
          {},
          headings.map((heading) => html("th", { scope: "col" }, heading)),
        ),
      ),
      html(
        "tbody",
        {},
        rows.map((cells) =>
          html(
            "tr",
            {},
            cells.map((cell) => html("td", {}, cell)),
          ),
        ),
      ),
    ),
  );
}

export function section(title, ...children) {
  return html("section", { class: "card" }, html("h2", {}, title), children);
}

export const nothing = (...words) => html("p", { class: "empty" }, words);

export const stoneIcon = (color) => html("span", { class: `stone-icon ${color}`, role: "img", "aria-label": color });

export function bar(kind, share, label) {
  const element = html("div", {
    class: `bar ${kind}`,
    role: "meter",
    "aria-label": label,
    "aria-valuenow": 100 * share,
  });
  element.style.setProperty("--share", `${100 * share}%`);
  return element;
}

export function pager(page, more, turnTo) {
  const step = (label, to, possible) => html("button", { disabled: !possible, onclick: () => turnTo(to) }, label);
  return (
    (page > 0 || more) &&
    html(
      "div",
      { class: "pager" },
      step("Previous", page - 1, page > 0),
      `Page ${page + 1}`,
      step("Next", page + 1, more),
    )
  );
}

let noticeTimer;

export function notify(message) {
  const notice = document.getElementById("notice");
  notice.textContent = message;
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => (notice.textContent = ""), 6000);
}

/** Runs `action`, and shows the reason if it fails. Resolves to whether it worked. */
export async function attempt(action) {
  try {
    await action();
    return true;
  } catch (error) {
    notify(error.message);
    return false;
  }
}

/** Single-key shortcuts, until `signal` aborts. Fields and the browser's own shortcuts keep their keys. */
export function shortcuts(actions, signal) {
  addEventListener(
    "keydown",
    (event) => {
      const typing = event.target.matches("select, input:not([type=checkbox])");
      if (typing || event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
      const action = actions[event.key.length === 1 ? event.key.toLowerCase() : event.key];
      if (action) {
        event.preventDefault();
        action(event);
      }
    },
    { signal },
  );
}
