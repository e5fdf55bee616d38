// The server renders the desk's pages. This script saves decisions, polls for changes and refreshes the list.
const ROOT = document.body.dataset.root;
const POLL_MILLISECONDS = 5000;
const TIMEOUT_MILLISECONDS = 8000;

// Sends a request. A failure is thrown with the HTTP `status`, and with a message for editors.
async function sendRequest(url, method = "GET", body = undefined, timeout = TIMEOUT_MILLISECONDS) {
  const headers = { "Content-Type": "application/json" };
  let response, text;
  try {
    response = await fetch(url, { method, headers, body: JSON.stringify(body), signal: AbortSignal.timeout(timeout) });
    text = await response.text();
  } catch (error) {
    throw new Error(error instanceof TypeError ? STRINGS.unreachable : STRINGS.timed_out);
  }
  if (response.ok) return text;
  const { status } = response;
  const isFromDesk = response.headers.get("Content-Type")?.startsWith("application/json");
  const messages = { 401: STRINGS.error_401, 404: STRINGS.changed, 409: STRINGS.changed, 413: STRINGS.too_long };
  const message = messages[status] ?? (status < 500 && isFromDesk ? JSON.parse(text).detail : STRINGS.failed);
  throw Object.assign(new Error(message), { status });
}

// Returns a function that runs `load(isCurrent)` once calls pause for `delay`. Only the last call reports a failure.
function debounce(delay, load, fail) {
  let callCount = 0;
  return async () => {
    const call = ++callCount;
    const isCurrent = () => call === callCount;
    await new Promise((resolve) => setTimeout(resolve, delay));
    try {
      if (isCurrent()) await load(isCurrent);
    } catch (error) {
      if (isCurrent()) fail(error);
    }
  };
}

function renderInitialDecisions() {
  for (const finding of listFindings()) renderDecision(finding, JSON.parse(finding.dataset.state));
}

// Updates the decisions and the open count in place, so that no row moves under the pointer.
async function fetchUpdates() {
  const findings = listFindings();
  const keys = findings.map((finding) => JSON.parse(finding.dataset.key));
  const { version, summary, states } = JSON.parse(await sendRequest(`${ROOT}poll`, "POST", { keys }));
  hideNotice("poll");
  findings.forEach((finding, index) => {
    const state = states[index];
    if (state && state.revision >= finding.state.revision) renderDecision(finding, state);
  });
  if (version === getById("source").dataset.version) {
    if (getById("verdict")) getById("verdict").innerHTML = summary;
  } else if (getById("entries")?.children.length === 0) {
    refreshList();
  } else if (!getById("draft")) {
    showNotice("version", STRINGS.new_version, reloadFromFirstPage, STRINGS.reload);
  }
}

function pollForUpdates() {
  if (document.hidden || !getById("source")) return;
  fetchUpdates().catch((error) => showRequestFailure("poll", error.message, error, pollForUpdates));
}

function showRequestFailure(name, message, error, retry) {
  if ([401, 404, 409].includes(error.status)) showNotice(name, message, () => location.reload(), STRINGS.reload);
  else showNotice(name, message, retry);
}

// New flags may sort before the current page.
function reloadFromFirstPage() {
  const url = new URL(location);
  for (const name of ["after", "before", "page"]) url.searchParams.delete(name);
  if (url.href === location.href) location.reload();
  else location.assign(url);
}

async function saveDecision(finding, decision) {
  const { key } = finding.dataset;
  const headline = finding.closest(".entry").querySelector(".headline").textContent;
  finding.ariaBusy = "true";
  hideNotice(key);
  try {
    const body = { key: JSON.parse(key), decision, editor: getEditorName(), revision: finding.state.revision };
    const { state, conflict } = JSON.parse(await sendRequest(`${ROOT}decision`, "POST", body));
    renderDecision(finding, state);
    if (conflict) showNotice(key, formatString("conflict", headline, describeEvent(state.history.at(-1))));
    else if (!decision) showToast(STRINGS.taken_back);
    finding.classList.remove("unsaved");
    pollForUpdates();
  } catch (error) {
    finding.classList.add("unsaved");
    const message = `${formatString("not_saved_for", headline)} ${error.message}`;
    showRequestFailure(key, message, error, () => saveDecision(finding, decision));
  } finally {
    finding.ariaBusy = "false";
  }
}

const refreshList = debounce(
  120,
  async (isCurrent) => {
    const page = new DOMParser().parseFromString(await sendRequest(location.href), "text/html");
    if (!isCurrent()) return;
    for (const id of ["verdict", "count", "results", "source"]) getById(id).replaceChildren(...page.getElementById(id).childNodes);
    getById("source").dataset.version = page.getElementById("source").dataset.version;
    getById("results").ariaBusy = "false";
    for (const name of ["list", "version"]) hideNotice(name);
    renderInitialDecisions();
  },
  (error) => {
    // The previous rows do not match the filters now shown.
    getById("results").replaceChildren();
    getById("count").textContent = STRINGS.search_failed;
    showRequestFailure("list", `${STRINGS.search_failed} ${error.message}`, error, refreshList);
  },
);

if (getById("controls")) {
  const { q, state } = getById("controls").elements;
  let isStateChosen = new URLSearchParams(location.search).has("state");
  writeSession("list", location.href);
  addInputHandler(getById("controls"), (event) => {
    // The list is the open flags, and a search covers every article, until the editor chooses a state.
    isStateChosen ||= event.target === state;
    if (!isStateChosen) state.value = q.value.trim() ? "all" : "open";
    const filters = readFilters();
    if (!isStateChosen) filters.delete("state");
    history.replaceState(history.state, "", filters.size ? `./?${filters}` : "./");
    writeSession("list", location.href);
    getById("results").ariaBusy = "true";
    refreshList();
  });
}

if (getById("back")) {
  const { href } = getById("back");
  const listUrl = [document.referrer, readSession("list")].find((url) => url?.split("?")[0] === href);
  getById("back").href = listUrl ?? href;
  addClickHandler("#back", () => writeSession("returning", true));
}

getById("sign-in")?.addEventListener("submit", (event) => {
  event.preventDefault();
  sendRequest(`${ROOT}sign-in`, "POST", { token: event.target.elements.token.value }).then(
    () => {
      const url = new URL(location);
      url.searchParams.delete("token");
      history.replaceState(null, "", url);
      location.reload();
    },
    (error) => (getById("refused").textContent = error.message),
  );
});

async function signOut() {
  try {
    await sendRequest(`${ROOT}sign-out`, "POST", {});
  } catch (error) {
    if (error.status !== 401) return showNotice("sign-out", error.message, signOut);
  }
  // The tab's storage holds drafts and search words.
  addEventListener("pagehide", () => tryStorage(() => sessionStorage.clear()));
  location.replace(ROOT);
}

addClickHandler("#sign-out", signOut);
addDecisionHandler(saveDecision);
renderInitialDecisions();
setInterval(pollForUpdates, POLL_MILLISECONDS);
for (const name of ["focus", "online", "visibilitychange"]) addEventListener(name, pollForUpdates);
addEventListener("beforeunload", (event) => {
  if (document.querySelector("[data-key][aria-busy=true], [data-key].unsaved")) event.preventDefault();
});
addEventListener("pageshow", (event) => {
  if (history.state?.visited || readSession("returning")) restorePosition();
  writeSession("returning", false);
  history.replaceState({ visited: true }, "");
  if (event.persisted) pollForUpdates();
});
