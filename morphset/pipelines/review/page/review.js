"use strict";
// Whatever comes from the dataset or the reviewer is set as text, and never as markup.

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const people = new Map(data.people.map((person) => [person.id, person]));
const partnersOf = new Map(data.people.map((person) => [person.id, []]));
for (const { subjects: [a, b] } of data.pairs) {
  partnersOf.get(a).push(b);
  partnersOf.get(b).push(a);
}
const unpaired = data.people.filter((person) => !partnersOf.get(person.id).length);
const lists = {
  pairs: [...data.pairs, ...unpaired.map((person) => ({ subjects: [person.id] }))],
  morphs: data.morphs,
  photos: data.photos,
};
const VIEWS = ["document holder", "morph", "hidden identity"];
const MORPH = 1;
const FLICKS = [0, MORPH, 2, MORPH];
const COLUMNS = ["item", "decision", "partner", "replaces", "note", "reviewer", "shows"];
const looking = { view: MORPH, flicks: 0, zoomed: false };

// Decisions are kept in the browser, each under a key of its own, so that two open pages lose nothing of each other's.

const PREFIX = `morphset-${data.key}/`;
const kept = new Map();

function recall() {
  try {
    const own = Object.keys(localStorage).filter((key) => key.startsWith(PREFIX));
    kept.clear();
    for (const key of own.sort()) kept.set(key.slice(PREFIX.length), JSON.parse(localStorage.getItem(key)));
  } catch {
    cannotKeep();
  }
}

function keep(key, value) {
  if (value === null) kept.delete(key);
  else kept.set(key, value);
  try {
    if (value === null) localStorage.removeItem(PREFIX + key);
    else localStorage.setItem(PREFIX + key, JSON.stringify(value));
  } catch {
    cannotKeep();
  }
}

function cannotKeep() {
  byId("message").textContent = "This browser cannot keep decisions. Save them before you close the page.";
  onbeforeunload = (event) => event.preventDefault();
}

const rows = () => [...kept.values()].filter((value) => value.item);
const decisionOn = (entry) => kept.get(entry.item) ?? entry.standing;
const pairKey = (a, b) => `pair/${[people.get(a).item, people.get(b).item].sort().join("/")}`;

function forgetImported() {
  for (const entry of [...data.morphs, ...data.photos]) {
    const own = kept.get(entry.item);
    if (own && own.decision === entry.standing?.decision && own.note === entry.standing.note) keep(entry.item, null);
  }
  for (const { subjects } of data.pairs) {
    if (kept.has(pairKey(...subjects))) keep(pairKey(...subjects), null);
  }
}

function save() {
  const reviewer = byId("reviewer").value.trim();
  if (!reviewer) {
    byId("message").textContent = "Enter your name first. It stands in the records beside your decisions.";
    return byId("reviewer").focus();
  }
  // A spreadsheet would run a cell that starts like a formula. The import takes the apostrophe off again.
  const cell = (text = "") => `"${(/^'*\s*[=+\-@\t\r]/.test(text) ? `'${text}` : text).replaceAll('"', '""')}"`;
  const named = rows().map((row) => ({ ...row, reviewer: row.reviewer || reviewer }));
  const lines = [COLUMNS, ...named.map((row) => COLUMNS.map((column) => cell(row[column])))];
  const file = new Blob(["\ufeff", ...lines.map((line) => `${line.join(",")}\n`)], { type: "text/csv" });
  element("a", { href: URL.createObjectURL(file), download: "decisions.csv" }).click();
  byId("message").textContent = "Saved. Take the decisions in with: morphset import DIR decisions.csv";
}

// Parts of the page

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function picture(image, alt) {
  const img = element("img", { alt });
  const load = () => {
    const text = byId(`image-${image.number}`);
    if (text?.nextSibling) img.src = `data:image/${data.form};base64,${text.textContent}`;
    else if (document.readyState === "loading") setTimeout(load, 100);
  };
  load();
  return img;
}

function face(image, caption, ...more) {
  const figure = element("figure", {}, picture(image, caption), element("figcaption", {}, element("b", {}, caption)));
  figure.lastChild.append(...more.map((line) => element("div", {}, line)));
  return figure;
}

const portrait = (id, ...more) => face(people.get(id).image, id, people.get(id).about.join(", "), ...more);
const inWords = (scores) => Object.entries(scores).map(([name, score]) => `${name} ${score.toFixed(3)}`).join(", ");
const describe = (morph) => `${morph.subjects.join(" + ")}, ${morph.editor ? `edited by ${morph.editor}` : morph.method}, alpha ${morph.alpha}`;

function scoreTable(morph) {
  const row = (tag, cells) => element("tr", {}, ...cells.map((cell) => element(tag, {}, cell)));
  const table = element("table", {}, row("th", ["Probes of", ...morph.subjects, "A match is"]));
  for (const [name, scores] of Object.entries(morph.scores)) {
    const { value, is_similarity: above } = data.thresholds[name];
    const cells = scores.map((score) => {
      if (score === null) return "none";
      const matches = above ? score > value : score < value;
      return element("span", { className: matches ? "accept" : "reject" }, `${score.toFixed(3)} ${matches ? "✓" : "✗"}`);
    });
    table.append(row("td", [name, ...cells, `${above ? "over" : "under"} ${value.toFixed(3)}`]));
  }
  return table;
}

// Pairs

function choosePartner(id, other, replaced) {
  const key = pairKey(id, other);
  if (kept.has(key)) {
    keep(key, null);
    return show();
  }
  const items = [people.get(id).item, people.get(other).item];
  for (const [earlier, row] of [...kept]) {
    if (row.decision === "pair" && (items.includes(row.item) || items.includes(row.partner))) keep(earlier, null);
  }
  const [item, partner] = items;
  const replaces = people.get(replaced)?.item;
  keep(key, { item, decision: "pair", partner, replaces, reviewer: kept.get("reviewer"), shows: `${id} + ${other}` });
  show();
}

function candidatesOf(id, partner) {
  const figures = people.get(id).candidates.map(({ id: other, scores }) => {
    const chosen = kept.has(pairKey(id, other));
    const button = element("button", { onclick: () => choosePartner(id, other, partner) }, `Pair with ${id}`);
    button.setAttribute("aria-pressed", chosen);
    const theirs = partnersOf.get(other);
    return portrait(other, inWords(scores), theirs.length ? `Now with ${theirs.join(", ")}` : "Has no partner", button);
  });
  const none = element("p", { className: "quiet" }, "Nobody else in this split fits the recipe's rules for partners.");
  return [element("h2", {}, `Next candidates for ${id}`), figures.length ? element("div", { className: "faces" }, ...figures) : none];
}

function showPair({ subjects: [a, b], scores, already_match: alreadyMatch, morph }) {
  const own = element("div", {}, element("h2", {}, `${b ? `${a} + ${b}` : `${a} has no partner`} (${people.get(a).split})`));
  const faces = [portrait(a), morph && face(morph.image, "Morph", `${morph.method}, alpha ${morph.alpha}, ${morph.quality} quality`), b && portrait(b)];
  own.append(element("div", { className: "faces" }, ...faces.filter(Boolean)));
  if (scores) own.append(element("p", {}, `Between the two photos: ${inWords(scores)}.`, alreadyMatch ? " They match without morphing." : ""));
  if (morph) own.append(scoreTable(morph));
  else if (b) own.append(element("p", { className: "quiet" }, "This page has no morph of this pair. A new pair gets its morphs at the next build."));
  const items = [a, b].map((id) => people.get(id)?.item);
  for (const row of rows().filter((row) => row.decision === "pair" && [row.item, row.partner].some((item) => items.includes(item)))) {
    own.append(element("p", { className: "retouch" }, `New pair: ${row.shows}. Former partners are paired with each other if they fit.`));
  }
  byId("pairs").replaceChildren(own, element("div", {}, ...candidatesOf(a, b), ...(b ? candidatesOf(b, a) : [])));
}

// Morphs and photos

function showMorph(morph) {
  const images = [morph.sources[0], morph.image, morph.sources[1]];
  byId("stage").replaceChildren(...images.map((image, view) => picture(image, VIEWS[view])));
  const faults = Object.entries(morph.faults).map(([measure, verdict]) => element("div", { className: verdict }, `${measure}: ${verdict}`));
  byId("facts").replaceChildren(
    element("h2", {}, describe(morph)),
    element("div", { className: "quiet" }, `${morph.id}, ${morph.split}, ${morph.quality} quality`),
    scoreTable(morph),
    ...faults,
  );
  arrange();
}

// Every image gets its eyes at the same two points, so that only the faces differ when one flicks between them.
function arrange() {
  if (tab() !== "morphs" || !current()) return;
  const morph = current();
  const { clientWidth: width, clientHeight: height, children } = byId("stage");
  const between = looking.zoomed ? Math.min(width / 2.1, height) : Math.min(width / 3.9, height / 5);
  [morph.sources[0], morph.image, morph.sources[1]].forEach(({ eyes: [x, y, distance] }, view) => {
    const size = between / distance;
    Object.assign(children[view].style, {
      width: `${size}px`,
      left: `${width / 2 - x * size}px`,
      top: `${height * (looking.zoomed ? 0.5 : 0.46) - y * size}px`,
      visibility: view === looking.view ? "visible" : "hidden",
    });
  });
  const who = { 0: `, ${morph.subjects[0]}`, 2: `, ${morph.subjects[1]}` }[looking.view] ?? "";
  byId("showing").textContent = `The ${VIEWS[looking.view]}${who}`;
  for (const button of byId("views").children) {
    const key = button.dataset.key;
    button.setAttribute("aria-pressed", key === "z" ? looking.zoomed : key === String(looking.view + 1));
  }
}

function showPhoto(photo) {
  byId("stage").replaceChildren(...(photo.image ? [Object.assign(picture(photo.image, photo.path), { className: "whole" })] : []));
  byId("showing").textContent = photo.image ? photo.path : `${photo.path} is no longer where the build found it.`;
  byId("facts").replaceChildren(
    element("h2", { className: photo.verdict }, `${photo.subject}: ${photo.verdict}, and ${photo.used ? "in the dataset" : "left out"}`),
    ...photo.reasons.map((reason) => element("p", {}, reason)),
    element("p", { className: "quiet" }, "Accept overrules the checks. Reject leaves the photo out, with all that is made from it."),
  );
}

function decide(decision, note = "") {
  const entry = current();
  const shows = entry.path ?? describe(entry);
  keep(entry.item, { item: entry.item, decision, note, reviewer: kept.get("reviewer"), shows });
  go(place() + 1);
}

// Moving about

const tab = () => kept.get("tab") ?? (data.morphs.length ? "morphs" : "pairs");
const place = () => Math.max(0, Math.min(kept.get(`place/${tab()}`) ?? 0, lists[tab()].length - 1));
const current = () => lists[tab()][place()];

function go(to) {
  keep(`place/${tab()}`, Math.max(0, Math.min(to, lists[tab()].length - 1)));
  Object.assign(looking, { view: MORPH, flicks: 0 });
  show();
}

function show() {
  const list = lists[tab()];
  const entry = current();
  const isPairs = tab() === "pairs";
  for (const button of document.querySelectorAll("[data-tab]")) button.setAttribute("aria-pressed", button.dataset.tab === tab());
  byId("empty").hidden = Boolean(entry);
  byId("steps").hidden = !entry;
  byId("pairs").hidden = !entry || !isPairs;
  byId("viewer").hidden = !entry || isPairs;
  byId("views").hidden = byId("retouch").hidden = tab() !== "morphs";
  byId("noting").hidden = true;
  document.querySelector(".deciding").hidden = isPairs;
  byId("place").value = place() + 1;
  byId("total").textContent = list.length;
  byId("progress").textContent = `${isPairs ? "" : `Decided: ${list.filter(decisionOn).length}. `}To save: ${rows().length}.`;
  if (!entry) return;
  ({ pairs: showPair, morphs: showMorph, photos: showPhoto })[tab()](entry);
  const decided = !isPairs && decisionOn(entry);
  const words = { accept: "Accepted", reject: "Rejected", retouch: "Sent for retouching" };
  byId("decision").className = decided?.decision ?? "quiet";
  byId("decision").textContent = decided
    ? `${words[decided.decision]}${decided.reviewer ? ` by ${decided.reviewer}` : ""}${decided.note ? `: ${decided.note}` : ""}`
    : "Not decided";
}

function look(changes) {
  Object.assign(looking, changes);
  arrange();
}

function askForNote() {
  byId("noting").hidden = false;
  byId("note").value = decisionOn(current())?.note ?? "";
  byId("note").focus();
}

function nextUndecided() {
  const list = lists[tab()];
  const later = list.findIndex((entry, number) => number > place() && !decisionOn(entry));
  const next = later >= 0 ? later : list.findIndex((entry) => !decisionOn(entry));
  if (next >= 0) go(next);
}

// A decision moves on, so undoing on an item that has none steps back to the one before.
function undo() {
  if (!kept.has(current().item) && kept.has(lists[tab()][place() - 1]?.item)) go(place() - 1);
  keep(current().item, null);
  show();
}

const STEPPING = { ArrowRight: () => go(place() + 1), ArrowLeft: () => go(place() - 1) };
const DECIDING = { ...STEPPING, a: () => decide("accept"), r: () => decide("reject"), u: undo, n: nextUndecided };
const KEYS = {
  pairs: STEPPING,
  photos: DECIDING,
  morphs: {
    ...DECIDING,
    e: askForNote,
    z: () => look({ zoomed: !looking.zoomed }),
    f: () => look({ view: FLICKS[looking.flicks % FLICKS.length], flicks: looking.flicks + 1 }),
    1: () => look({ view: 0 }),
    2: () => look({ view: MORPH }),
    3: () => look({ view: 2 }),
  },
};

function press(key) {
  const action = current() && KEYS[tab()][key.length === 1 ? key.toLowerCase() : key];
  action?.();
  return Boolean(action);
}

onkeydown = (event) => {
  if (event.target.tagName === "INPUT") {
    if (event.isComposing || !["Enter", "Escape"].includes(event.key)) return;
    event.target.blur();
    if (event.target.id === "note" && event.key === "Enter") decide("retouch", event.target.value.trim());
    byId("noting").hidden = true;
  } else if (!event.ctrlKey && !event.metaKey && !event.altKey && press(event.key)) {
    event.preventDefault();
  }
};
onresize = arrange;
onstorage = () => {
  recall();
  show();
};
for (const button of document.querySelectorAll("[data-key]")) button.onclick = () => press(button.dataset.key);
for (const button of document.querySelectorAll("[data-tab]")) {
  button.onclick = () => {
    keep("tab", button.dataset.tab);
    go(place());
  };
}
byId("place").onchange = (event) => go(Math.round(Number(event.target.value)) - 1);
byId("reviewer").oninput = (event) => keep("reviewer", event.target.value.trim());
byId("save").onclick = save;

recall();
forgetImported();
document.title = byId("title").textContent = `Review of ${data.name}`;
byId("reviewer").value = kept.get("reviewer") ?? "";
show();
