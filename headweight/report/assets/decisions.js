// The report's decisions. They are stored by finding, not by file, so that they also hold in later reports.
// A record is {history, identity, entry}: `entry` is the finding's house file entry, and `identity` names that entry.
const STORAGE_PREFIX = "headweight ";
const COOKIE_COUNT = 16;
const COOKIE_MAX_CHARS = 3900;
const COOKIE_DECISIONS = [null, "corrected", "dismissed"];
const pristineDocument = document.documentElement.cloneNode(true);
const embeddedRecords = JSON.parse(getById("saved-decisions").textContent);

function readStoredRecord(key) {
  const value = tryStorage(() => localStorage.getItem(STORAGE_PREFIX + key));
  // Reports of version 0.1 stored the bare decision.
  return value && (value.startsWith("{") ? JSON.parse(value) : { history: [{ decision: value }] });
}

// Firefox gives each file its own localStorage but shares cookies between files. A cookie entry is HASH.DECISION.TIME.
let cookieEntries = new Map();

function hashKey(key) {
  let hash = 0xcbf29ce484222325n;
  for (const char of key) hash = BigInt.asUintN(64, (hash ^ BigInt(char.codePointAt(0))) * 0x100000001b3n);
  return hash.toString(36);
}

function loadCookies() {
  const cookies = [...(tryStorage(() => document.cookie) ?? "").matchAll(/headweight-decisions-\d+=([^;]*)/g)];
  cookieEntries = new Map(cookies.flatMap(([, value]) => value.split("_")).map((entry) => [entry.split(".")[0], entry]));
}

function writeCookie(key, { decision, decided }) {
  if (location.protocol !== "file:") return;
  const hash = hashKey(key);
  const getBucket = (hash) => parseInt(hash.slice(-2), 36) % COOKIE_COUNT;
  loadCookies();
  cookieEntries.delete(hash);
  cookieEntries.set(hash, [hash, COOKIE_DECISIONS.indexOf(decision), Date.parse(decided).toString(36)].join("."));
  const entries = [...cookieEntries].filter(([other]) => getBucket(other) === getBucket(hash)).map(([, entry]) => entry);
  while (entries.join("_").length > COOKIE_MAX_CHARS) entries.shift();
  document.cookie = `headweight-decisions-${getBucket(hash)}=${entries.join("_")}; path=/; max-age=34560000; samesite=strict`;
}

function readCookieHistory(key) {
  const [, index, time] = (cookieEntries.size && cookieEntries.get(hashKey(key)))?.split?.(".") ?? [];
  return time ? [{ decision: COOKIE_DECISIONS[index], decided: new Date(parseInt(time, 36)).toISOString() }] : [];
}

// `isDismissed` says whether a house file or the desk had dismissed the finding when the report was written.
function getState(key, isDismissed = false) {
  const events = [...readCookieHistory(key), ...(embeddedRecords[key]?.history ?? []), ...(readStoredRecord(key)?.history ?? [])];
  const byTime = new Map(events.map((event) => [event.decided ?? "", event]));
  const history = [...byTime.keys()].sort().map((time) => byTime.get(time));
  return { decision: history.length ? history.at(-1).decision : isDismissed ? "dismissed" : null, history };
}

function recordDecision(key, { identity, entry }, decision) {
  const event = { decision, editor: getEditorName(), decided: new Date().toISOString() };
  localStorage.setItem(STORAGE_PREFIX + key, JSON.stringify({ history: [...getState(key).history, event], identity, entry }));
  writeCookie(key, event);
}

// Returns the records of this report's `findings` and of those decided in other reports, by key.
function collectRecords(findings) {
  const storedKeys = (tryStorage(() => Object.keys(localStorage)) ?? []).filter((name) => name.startsWith(STORAGE_PREFIX));
  const stored = storedKeys.map((name) => name.slice(STORAGE_PREFIX.length)).map((key) => [key, readStoredRecord(key)]);
  const all = Object.entries({ ...embeddedRecords, ...Object.fromEntries(stored), ...findings });
  const records = all.map(([key, { identity, entry }]) => [key, { history: getState(key).history, identity, entry }]);
  return Object.fromEntries(records.filter(([, record]) => record.history.length && record.entry));
}

function downloadFile(name, parts) {
  const href = URL.createObjectURL(new Blob(parts));
  createElement("a", { href, download: name }).click();
  URL.revokeObjectURL(href);
}

// Writes the house file that the report was made with, updated with every known decision.
function exportHouseFile(house, findings) {
  const entries = new Map(Object.entries(house.dismissals));
  for (const { history, identity, entry } of Object.values(collectRecords(findings))) {
    if (history.at(-1).decision === "dismissed") entries.set(identity, entry);
    else entries.delete(identity);
  }
  downloadFile("house.toml", [house.base, ...entries.values()]);
}

function saveCopy(findings) {
  const records = Object.entries(collectRecords(findings)).filter(([key]) => key in findings);
  const json = JSON.stringify(Object.fromEntries(records)).replaceAll("<", "\\u003c");
  pristineDocument.querySelector("#saved-decisions").textContent = json;
  const name = decodeURIComponent(location.pathname.split("/").at(-1)) || "report.html";
  downloadFile(name, ["<!doctype html>\n", pristineDocument.outerHTML]);
}

loadCookies();
