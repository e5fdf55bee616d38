// The report's rows and pages are packed in the file. The address's fragment selects the view and the filters.
const [listView, readerView, runView, controls, entries] = ["list", "reader", "run", "controls", "entries"].map(getById);
const PAGE_ROWS = Number(listView.dataset.rows);
const TITLE = document.title;

function decodeBase64(base64) {
  if (Uint8Array.fromBase64) return Uint8Array.fromBase64(base64);
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  return bytes;
}

async function unpackJson(element) {
  const bytes = decodeBase64(element.textContent);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

const directory = unpackJson(getById("directory"));
const allRows = Promise.all([...document.querySelectorAll("script.rows")].map(unpackJson)).then((packs) => packs.flat());
const allFindings = allRows.then((rows) => Object.fromEntries(rows.flatMap((row) => Object.entries(row.findings))));

const hasFindings = (row) => row.kinds.length > 0;
const isOpen = (row) => Object.entries(row.findings).some(([key, { dismissed }]) => !getState(key, dismissed).decision);
const STATE_FILTERS = { flagged: hasFindings, open: isOpen, settled: (row) => hasFindings(row) && !isOpen(row) };

function renderDecisions() {
  for (const finding of listFindings()) {
    renderDecision(finding, getState(finding.dataset.key, JSON.parse(finding.dataset.state).decision === "dismissed"));
  }
}

async function renderProgress() {
  loadCookies();
  renderDecisions();
  const rows = (await allRows).filter((row) => row.listed && hasFindings(row));
  if (rows.length) getById("open").textContent = formatString("still_open", rows.filter(isOpen).length);
}

async function saveDecision(finding, decision) {
  const { key } = finding.dataset;
  const findings = await allFindings;
  try {
    recordDecision(key, findings[key], decision);
    if (!decision) showToast(STRINGS.taken_back);
  } catch {
    showNotice(key, STRINGS.not_saved, () => saveDecision(finding, decision));
  }
  renderProgress();
}

addDecisionHandler(saveDecision);
for (const name of ["storage", "focus"]) addEventListener(name, renderProgress);
addClickHandler("#export", async () => exportHouseFile(await unpackJson(getById("house")), await allFindings));
addClickHandler("#save-copy", async () => saveCopy(await allFindings));

// Rows that are only linked to, and not listed, appear in search results.
async function selectRows(filters, query) {
  const kind = filters.get("kind");
  const keptFilters = [...filters].filter(([name]) => name.startsWith("kept."));
  const [since, until] = [filters.get("since"), filters.get("until")];
  const scores = query && scoreRows(await allRows, query);
  const rows = (await allRows).filter(
    (row) =>
      (scores ? scores.has(row) : row.listed) &&
      (!kind || row.kinds.includes(kind)) &&
      (!since || (row.date && row.date >= since)) &&
      (!until || (row.date && row.date.slice(0, 10) <= until)) &&
      keptFilters.every(([name, value]) => row.kept[name.slice("kept.".length)] === value) &&
      (STATE_FILTERS[filters.get("state")]?.(row) ?? true),
  );
  if (filters.get("order") === "newest") return rows.sort((a, b) => (b.date > a.date) - (b.date < a.date));
  return scores && filters.get("order") !== "risk" ? rows.sort((a, b) => scores.get(b) - scores.get(a)) : rows;
}

// The selection is kept while an article is read, so that a row that was just decided is still there afterwards.
let selection = { filters: "", query: null, rows: selectRows(new URLSearchParams(), null) };

async function showRows(count) {
  const filters = readFilters();
  if (selection.filters !== String(filters)) {
    const parsed = parseQuery(filters.get("q") ?? "");
    const query = parsed.words.length ? parsed : null;
    selection = { filters: String(filters), query, rows: selectRows(filters, query), isNew: true };
  } else if (count <= Math.max(entries.children.length, PAGE_ROWS) && !selection.isNew) return;
  const current = selection;
  const rows = await current.rows;
  if (current !== selection) return;
  if (current.isNew) entries.replaceChildren();
  current.isNew = false;
  for (const row of rows.slice(entries.children.length, count)) {
    entries.insertAdjacentHTML("beforeend", row.html);
    if (current.query) addSnippet(entries.lastElementChild, row, current.query);
  }
  getById("count").textContent = rows.length ? formatString("count", rows.length) : STRINGS.no_match;
  getById("more").hidden = rows.length <= entries.children.length;
  renderDecisions();
}

const saveListState = (rowCount) => writeSession(`list ${location.pathname}`, { filters: String(readFilters()), rowCount });
const readListState = () => readSession(`list ${location.pathname}`) ?? { filters: selection.filters, rowCount: PAGE_ROWS };

addInputHandler(controls, () => {
  history.replaceState(history.state, "", `#${readFilters()}`);
  saveListState(PAGE_ROWS);
  showRows(PAGE_ROWS);
});

addClickHandler("#more", async () => {
  const shownCount = entries.children.length;
  saveListState(shownCount + 2 * PAGE_ROWS);
  await showRows(shownCount + 2 * PAGE_ROWS);
  entries.children[shownCount]?.querySelector("a").focus();
});

async function showList(parameters) {
  for (const control of controls.elements) control.value = parameters.get(control.name) ?? "";
  const saved = readListState();
  const rowCount = saved.filters === String(readFilters()) ? saved.rowCount : PAGE_ROWS;
  saveListState(rowCount);
  await showRows(rowCount);
}

// Returns the page of the first id that the report carries, or a page that says where to look.
async function loadPage(kind, ids) {
  const packs = await directory;
  for (const name of ids.map((id) => `${kind}=${id}`)) {
    const index = packs.findIndex((names) => names.includes(name));
    if (index >= 0) return (await unpackJson(document.querySelectorAll("script.pages")[index]))[name];
  }
  if (kind === "story") return loadPage("article", ids);
  const page = createElement("div", { innerHTML: getById("absent").innerHTML });
  for (const element of page.querySelectorAll(".id")) element.textContent = ids[0];
  for (const link of page.querySelectorAll(".desk-link")) link.href += encodeURIComponent(ids[0]);
  return page.innerHTML;
}

async function showSteps(articleId) {
  const { filters } = readListState();
  getById("back").href = `#${filters}`;
  if (filters !== selection.filters) await showList(new URLSearchParams(filters));
  const rows = await selection.rows;
  const index = rows.findIndex((row) => row.id === articleId);
  for (const [id, row] of [["previous", rows[index - 1]], ["next", rows[index + 1]]]) {
    getById(id).hidden = index < 0 || !row;
    if (row) getById(id).href = `#article=${encodeURIComponent(row.id)}`;
  }
}

async function showView(hasNavigated) {
  const { hash } = location;
  const parameters = new URLSearchParams(hash.slice(1));
  const kind = ["article", "story"].find((name) => parameters.has(name));
  const view = kind ? readerView : parameters.has("run") ? runView : listView;
  const html = kind ? await loadPage(kind, parameters.getAll(kind)) : view === listView && (await showList(parameters));
  if (hash !== location.hash) return;
  if (kind) {
    getById("page").innerHTML = html;
    showSteps(parameters.get("article"));
  }
  for (const other of [listView, readerView, runView]) other.hidden = other !== view;
  const heading = view.querySelector("h1");
  document.title = view === listView ? TITLE : `${heading.textContent} | ${TITLE}`;
  renderProgress();
  const isReturning = history.state?.visited || (hasNavigated && view === listView);
  history.replaceState({ visited: true }, "");
  if ((isReturning && restorePosition()) || !hasNavigated) return;
  heading.focus({ preventScroll: true });
  scrollTo(0, 0);
}

addEventListener("hashchange", () => showView(true));
showView(false);
