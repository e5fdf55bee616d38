// Search within the report. It follows server/search.py, with the browser's word segmenter in place of MeCab.
const SEARCH = JSON.parse(getById("search-settings").textContent);
const VARIANT_PATTERN = new RegExp(`[${Object.keys(SEARCH.variants).join("")}\\s]`, "gu");
const SNIPPET_CHARS = 110;

const foldText = (text) => text.normalize("NFKC").toLowerCase().replace(VARIANT_PATTERN, (char) => SEARCH.variants[char] ?? "");

// Splits folded text into content words. A number keeps its unit, and an ASCII string such as an id stays whole.
function splitWords(text) {
  if (/^[!-~]+$/.test(text)) return [text.replace(/^\W+|\W+$/g, "") || text];
  const words = [];
  let isAfterNumber = false;
  // Segmenters differ on the ヶ between kanji, as in 霞ヶ関.
  const joints = [...text.matchAll(/(?<=[一-鿿])[ケカ](?=[一-鿿])/g)].flatMap(({ index }) => [index, index + 1]);
  for (const { segment, index } of new Intl.Segmenter("ja", { granularity: "word" }).segment(text)) {
    const isContent = /[\p{L}\p{N}]/u.test(segment) && !/^[ぁ-ゖ]{1,2}$/.test(segment);
    const isUnit = isAfterNumber && (isContent || segment === "か") && segment.length <= 2;
    if (isUnit || joints.includes(index)) words[words.length - 1] += segment;
    else if (isContent) words.push(segment);
    isAfterNumber = words.at(-1)?.endsWith(segment) && /\d[万億兆千ケカか]?$/.test(words.at(-1));
  }
  return words.length ? words : [text];
}

// Matches a word with or without thousands separators, and with any spelling of a counter's ヶ.
function buildPattern(word) {
  const source = word
    .replace(/(?<=\d),(?=\d)/g, "")
    .replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")
    .replace(/(?<=\d)(?=(\d{3})+(?!\d))/g, ",?")
    .replace(new RegExp(SEARCH.infix, "g"), `[${SEARCH.infix_spellings}]`);
  return new RegExp(/^\d/.test(word) ? `(?<!\\d,?)${source}` : source, "g");
}

function parseQuery(query) {
  const chunks = [...query.matchAll(/"([^"]+)"|\S+/g)].map(([chunk, quoted]) => {
    const text = foldText(quoted ?? chunk);
    return { text, words: quoted ? [text] : splitWords(text) };
  });
  const words = [...new Set(chunks.flatMap((chunk) => chunk.words))].filter(Boolean);
  const phrases = chunks.filter((chunk) => chunk.words.length > 1).map((chunk) => buildPattern(chunk.text));
  return { words, patterns: words.map(buildPattern), phrases };
}

// Returns a map from each row that has every word to its BM25 score.
function scoreRows(rows, { words, patterns, phrases }) {
  for (const row of rows) row.folded ??= [row.headline, row.body, row.labels].map(foldText);
  const meanLength = rows.reduce((sum, row) => sum + row.body.length, 0) / rows.length;
  const countMatches = (pattern, text) => text.match(pattern)?.length ?? 0;
  const saturate = (count) => count / (count + SEARCH.saturation);
  const weighMatches = (pattern, { folded: [headline, body], body: { length } }) =>
    saturate(countMatches(pattern, body) / (0.25 + (0.75 * length) / meanLength)) + Math.sign(countMatches(pattern, headline));
  let scores = new Map(rows.map((row) => [row, 0]));
  let totalIdf = 0;
  patterns.forEach((pattern, index) => {
    const weights = new Map(rows.map((row) => [row, weighMatches(pattern, row) || Number(row.folded[2].includes(words[index]))]));
    const idf = Math.log(1 + rows.length / (1 + [...weights.values()].filter(Boolean).length));
    totalIdf += idf;
    scores = new Map([...scores].filter(([row]) => weights.get(row)).map(([row, score]) => [row, score + idf * weights.get(row)]));
  });
  for (const pattern of phrases) {
    for (const [row, score] of scores) scores.set(row, score + SEARCH.phrase_weight * totalIdf * weighMatches(pattern, row));
  }
  return scores;
}

// Returns the sorted [start, end) offsets in `text` of the patterns' matches.
function findSpans(text, patterns) {
  let folded = "";
  const offsets = [];
  for (const cluster of text.matchAll(/.[\p{M}ﾞﾟ]*/gsu)) {
    folded += foldText(cluster[0]);
    while (offsets.length < folded.length) offsets.push([cluster.index, cluster.index + cluster[0].length]);
  }
  const matches = patterns.flatMap((pattern) => [...folded.matchAll(pattern)]);
  return matches.map((match) => [offsets[match.index][0], offsets[match.index + match[0].length - 1][1]]).sort((a, b) => a[0] - b[0]);
}

function markMatches(element, patterns) {
  for (const node of [...element.childNodes]) {
    if (node.nodeType !== Node.TEXT_NODE) {
      markMatches(node, patterns);
      continue;
    }
    const parts = [];
    let position = 0;
    for (const [start, end] of findSpans(node.data, patterns).filter(([, end]) => end > 0)) {
      if (end <= position) continue;
      const textContent = node.data.slice(Math.max(start, position), end);
      parts.push(node.data.slice(position, Math.max(start, position)), createElement("mark", { className: "match", textContent }));
      position = end;
    }
    node.replaceWith(...parts, node.data.slice(position));
  }
}

// Marks the query's words in a row's headline, and adds the body's sentence that has the most of them.
function addSnippet(element, row, { patterns }) {
  const countWords = (sentence) => ((folded) => patterns.filter((pattern) => folded.search(pattern) >= 0).length)(foldText(sentence));
  const sentences = row.body.split(/(?<=[。\n])/);
  const counts = sentences.map(countWords);
  const sentence = sentences[counts.indexOf(counts.reduce((a, b) => Math.max(a, b)))];
  const [firstStart, firstEnd] = findSpans(sentence, patterns)[0] ?? [0, 0];
  const start = firstEnd <= SNIPPET_CHARS ? 0 : Math.max(0, firstStart - Math.floor(SNIPPET_CHARS / 3));
  const end = start + SNIPPET_CHARS;
  const textContent = `${start ? "…" : ""}${sentence.slice(start, end)}${end < sentence.length ? "…" : ""}`;
  const snippet = createElement("p", { className: "snippet", lang: "ja", textContent });
  element.querySelector(".about").after(snippet);
  for (const target of [snippet, element.querySelector(".headline")]) markMatches(target, patterns);
}
