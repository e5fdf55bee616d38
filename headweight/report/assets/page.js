"use strict";
// Shared by the report and the desk: messages, copying, decision buttons, and restoring focus and scroll position.
const getById = (id) => document.getElementById(id);
const STRINGS = JSON.parse(getById("strings").textContent);
const EDITOR_STORAGE_KEY = "headweight-editor";
const REPEATED_PRESS_MILLISECONDS = 1000;

// Fills each `{}` of a string from strings.toml with the next value.
const formatString = (name, ...values) => STRINGS[name].replace(/\{[^}]*\}/g, () => values.shift().toLocaleString("en"));
const createElement = (tag, properties) => Object.assign(document.createElement(tag), properties);

// Returns what `read` returns, or null if the browser has storage disabled.
function tryStorage(read) {
  try {
    return read();
  } catch {
    return null;
  }
}

const readSession = (name) => tryStorage(() => JSON.parse(sessionStorage.getItem(`headweight ${name}`)));
const writeSession = (name, value) => tryStorage(() => sessionStorage.setItem(`headweight ${name}`, JSON.stringify(value)));

function showToast(message) {
  getById("toast").textContent = message;
  clearTimeout(showToast.timer);
  showToast.timer = setTimeout(() => (getById("toast").textContent = ""), 4000);
}

// Shows a notice that stays until it is closed or its button is pressed. It replaces the notice with the same `name`.
function showNotice(name, message, action = null, actionLabel = STRINGS.retry) {
  const existing = findNotice(name);
  if (existing?.firstChild.textContent === message) return void (existing.action = action);
  existing?.remove();
  const notice = createElement("p", { role: "alert", noticeName: name, action });
  const createButton = (textContent, onclick) => createElement("button", { type: "button", textContent, onclick });
  notice.append(createElement("span", { textContent: message }));
  if (action) notice.append(createButton(actionLabel, () => (notice.remove(), notice.action())));
  notice.append(createButton(STRINGS.close, () => notice.remove()));
  getById("notices").append(notice);
}

const findNotice = (name) => [...getById("notices").children].find((notice) => notice.noticeName === name);
const hideNotice = (name) => findNotice(name)?.remove();

function addClickHandler(selector, handle) {
  document.addEventListener("click", (event) => {
    const target = event.target.closest(selector);
    if (target) handle(target, event);
  });
}

// Calls `handle` on input, except while an input method is still composing.
function addInputHandler(form, handle) {
  form.addEventListener("input", (event) => event.isComposing || handle(event));
  form.addEventListener("compositionend", handle);
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    handle(event);
  });
}

const readFilters = () => new URLSearchParams([...new FormData(getById("controls"))].filter(([, value]) => value));

// navigator.clipboard is unavailable over plain HTTP.
addClickHandler("[data-copy]", (button) => {
  const fillClipboard = (event) => {
    event.clipboardData.setData("text/plain", button.dataset.copy);
    event.preventDefault();
  };
  document.addEventListener("copy", fillClipboard);
  showToast(document.execCommand("copy") ? STRINGS.copied : STRINGS.not_copied);
  document.removeEventListener("copy", fillClipboard);
});

// Decisions. A finding's state is {decision, history}, and a history entry is {decision, editor, decided}.
const getEditorName = () => getById("editor")?.value.trim() ?? "";
const listFindings = () => [...document.querySelectorAll("[data-key]")];

if (getById("editor")) {
  getById("editor").value = tryStorage(() => localStorage.getItem(EDITOR_STORAGE_KEY)) ?? "";
  getById("editor").oninput = () => tryStorage(() => localStorage.setItem(EDITOR_STORAGE_KEY, getEditorName()));
}

function describeEvent({ decision, editor, decided }) {
  const time = decided && new Date(decided).toLocaleString("sv", { timeZone: "Asia/Tokyo" }).slice(0, 16);
  return [STRINGS[decision ?? "taken_back"], editor, time && formatString("japan_time", time)].filter(Boolean).join(" · ");
}

function renderDecision(finding, state) {
  if (JSON.stringify(state) === JSON.stringify(finding.state)) return;
  finding.state = state;
  for (const button of finding.querySelectorAll(".decide button")) {
    button.setAttribute("aria-pressed", state.decision === button.value);
  }
  const [latest, ...earlier] = state.history.map(describeEvent).reverse();
  const container = finding.querySelector(".history");
  container.textContent = latest ?? (state.decision ? STRINGS.dismissed_earlier : "");
  if (earlier.length) {
    const details = container.appendChild(createElement("details"));
    details.append(createElement("summary", { textContent: formatString("history", earlier.length) }));
    details.append(...earlier.map((textContent) => createElement("p", { textContent })));
  }
}

// `save(finding, decision)` stores a decision. Pressing the selected button again takes it back, as `null`.
function addDecisionHandler(save) {
  addClickHandler(".decide button", (button, event) => {
    const finding = button.closest("[data-key]");
    const isRepeated = event.detail > 1 || event.timeStamp - button.pressedAt < REPEATED_PRESS_MILLISECONDS;
    button.pressedAt = event.timeStamp;
    const isSelected = button.getAttribute("aria-pressed") === "true";
    if (finding.ariaBusy === "true" || (isRepeated && finding.lastButton === button)) return;
    finding.lastButton = button;
    save(finding, isSelected ? null : button.value);
  });
}

// Focus and scroll position are saved for each address, for a reload and for the return from another page.
const getPositionName = () => `position ${location.href.replace(/#$/, "")}`;
const listVisible = (selector) => [...document.querySelectorAll(selector)].filter((element) => element.offsetParent);
const listRowLinks = () => listVisible("#entries a.headline");

function buildSelector(element) {
  const match = (target, name) => `[${name}="${CSS.escape(target.getAttribute(name))}"]`;
  if (element.matches(".decide button")) return `${match(element.closest("[data-key]"), "data-key")} ${match(element, "value")}`;
  const name = ["href", "name", "id", "data-copy"].find((name) => element.hasAttribute(name));
  return name ? match(element, name) : element.localName;
}

// The links of the element's row and of the next rows are fallbacks, for a row that has left the list.
function describeElement(element) {
  const selector = buildSelector(element);
  const links = listRowLinks();
  const rowIndex = links.findIndex((link) => link.closest(".entry").contains(element));
  const fallbacks = rowIndex < 0 ? [] : [...links.slice(rowIndex, rowIndex + 50), links[rowIndex - 1] ?? links[0]];
  const index = listVisible(selector).indexOf(element);
  return { selector, index, fallbacks: fallbacks.map(buildSelector), top: element.getBoundingClientRect().top };
}

function findElement({ selector, index, fallbacks }) {
  return listVisible(selector)[index] ?? fallbacks.map((other) => listVisible(`#entries a.headline${other}`)[0]).find(Boolean);
}

function savePosition(focused = document.activeElement) {
  const isOnScreen = (element) => ((top) => top >= 0 && top < innerHeight)(element.getBoundingClientRect().top);
  const focus = focused.matches("main *") ? focused : null;
  const anchor = [focus, ...listRowLinks()].find((element) => element && isOnScreen(element));
  const position = { focus: focus && describeElement(focus), anchor: anchor && describeElement(anchor), scrollY };
  writeSession(getPositionName(), position);
}

// Returns whether a position was saved for this address.
function restorePosition() {
  const position = readSession(getPositionName());
  if (!position) return false;
  const anchor = position.anchor && findElement(position.anchor);
  if (anchor) scrollBy(0, anchor.getBoundingClientRect().top - position.anchor.top);
  else scrollTo(0, position.scrollY);
  if (position.focus) findElement(position.focus)?.focus({ preventScroll: true });
  return true;
}

history.scrollRestoration = "manual";
let followedLink = null;
// Safari does not focus a clicked link.
addClickHandler("a[href]:not([download], [target])", (link) => savePosition((followedLink = link)));
addEventListener("focusin", (event) => event.target === followedLink || (followedLink = null));
addEventListener("pagehide", () => savePosition(followedLink?.offsetParent ? followedLink : undefined));
