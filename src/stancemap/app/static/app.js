// Study text enters the document only as text nodes. The Content-Security-Policy enforces this.
const TOKEN = new URLSearchParams(location.search).get("token");
const CLASS_NAMES = ["favor", "none", "against"];
const MAX_MAP_TARGETS = 200;
const SEARCH_DELAY_MS = 250;

const getElement = (id) => document.getElementById(id);
const getCoder = () => getElement("coder").value.trim();
const formatCount = (count) => count.toLocaleString("en");
const formatNumber = (value) => value?.toFixed(2).replace(/^-(?=0\.00)/, "").replace("-", "−") ?? "–";
const formatInterval = (value, low, high) =>
  formatNumber(value) + (low == null ? "" : ` (${formatNumber(low)} to ${formatNumber(high)})`);
const buildPostsLink = (filters) => `#posts?${new URLSearchParams(filters)}`;

let overview;
let queue = null;
let navigationId = 0;
let pendingTaskCount = 0;
let isSaving = false;

function createElement(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function createTable(headings, rows) {
  const createRow = ([first, ...rest], tag) => createElement("tr", {},
    createElement("th", {}, first), ...rest.map((cell) => createElement(tag, {}, cell)));
  return [
    createElement("thead", {}, createRow(headings, "th")),
    createElement("tbody", {}, ...rows.map((row) => createRow(row, "td"))),
  ];
}

function applyStanceColor(element, stance) {
  const percent = Math.round(100 * Math.abs(stance ?? 0));
  const hue = stance > 0 ? "favor" : "against";
  element.style.background = `color-mix(in oklab, var(--${hue}) ${percent}%, var(--panel))`;
  return element;
}

async function callApi(name, body = {}) {
  const options = { method: "POST", body: JSON.stringify(body) };
  const response = await fetch(`/api/${name}?token=${TOKEN}`, options).catch(() => {
    throw new Error("No response from the server. Run stancemap serve again, and open its new URL.");
  });
  if (!response.ok) {
    throw Object.assign(new Error(await response.text()), { status: response.status });
  }
  return response.json();
}

/** Run an asynchronous task, showing the busy state and any error. */
async function runTask(task) {
  document.body.ariaBusy = ++pendingTaskCount > 0;
  getElement("error").hidden = true;
  try {
    await task();
  } catch (error) {
    Object.assign(getElement("error"), { hidden: false, textContent: error.message });
  } finally {
    document.body.ariaBusy = --pendingTaskCount > 0;
  }
}

// Map

function renderMap() {
  const search = getElement("target-search").value.toLowerCase();
  const targets = overview.targets.filter((target) => target.toLowerCase().includes(search));
  const cellsByTarget = Map.groupBy(overview.cells, (cell) => cell.target);
  const headings = overview.communities.map(({ community, name }) =>
    createElement("a", { href: buildPostsLink({ community }), title: name }, community));
  const rows = targets.slice(0, MAX_MAP_TARGETS).map((target) => [
    createElement("a", { href: buildPostsLink({ target }) }, target),
    ...overview.communities.map(({ community, name }) => {
      const cell = cellsByTarget.get(target)?.find((cell) => cell.community === community) ?? {};
      const link = createElement("a", {
        href: buildPostsLink({ target, community }),
        title: `${name} on ${target}: ${formatInterval(cell.stance, cell.low, cell.high)}`,
        className: cell.support === "borrowed" ? "borrowed" : "",
      }, formatNumber(cell.stance));
      return applyStanceColor(link, cell.stance);
    }),
  ]);
  getElement("map-table").replaceChildren(...createTable(["", ...headings], rows));
  getElement("map-limit").textContent = targets.length > rows.length
    ? `Showing ${rows.length} of ${formatCount(targets.length)} targets. Search for the others.` : "";
}

// Posts

async function renderPosts(parameters, isCurrent) {
  for (const field of getElement("filters").elements) {
    const isTyping = field === document.activeElement && field.tagName === "INPUT";
    if (!isTyping) field.value = parameters.get(field.name) ?? "";
  }
  const query = { ...Object.fromEntries(parameters), coder: getCoder() };
  query.offset = Number(query.offset ?? 0);
  query.community &&= Number(query.community);
  const { total, passages } = await callApi("passages", query);
  if (!isCurrent()) return;

  const end = query.offset + passages.length;
  getElement("post-count").textContent = total > passages.length
    ? `Mentions ${formatCount(query.offset + 1)} to ${formatCount(end)} of ${formatCount(total)}`
    : `${total} mention${total === 1 ? "" : "s"}`;
  const cell = overview.cells.find(({ target, community }) =>
    target === query.target && community === query.community);
  getElement("cell-summary").textContent = cell?.stance == null ? ""
    : `This cell's stance is ${formatInterval(cell.stance, cell.low, cell.high)}, ${cell.support}.`;
  getElement("post-list").replaceChildren(...passages.map(createPost));
  for (const [id, direction] of [["previous-page", -1], ["next-page", 1]]) {
    const offset = query.offset + direction * overview.page_size;
    getElement(id).disabled = offset < 0 || offset >= total || offset > overview.max_offset;
    getElement(id).onclick = () => {
      location.hash = buildPostsLink({ ...Object.fromEntries(parameters), offset });
      scrollTo(0, 0);
    };
  }
}

function createPost(passage) {
  const score = passage.stance == null ? "not scored" : formatNumber(passage.stance);
  const community = passage.community == null ? "no community" : `community ${passage.community}`;
  const attributes = [passage.target, community, passage.side, passage.kind, passage.time];
  const details = [`Scored text: ${passage.sentence}`, `Post ${passage.post_id} by ${passage.author_id}`];
  if (passage.p_none != null) {
    details.push(CLASS_NAMES.map((name) => `P(${name}) ${formatNumber(passage[`p_${name}`])}`).join(", "));
  }
  const buttons = CLASS_NAMES.map((name) => createElement("button", {
    ariaPressed: passage.label === name,
    onclick: () => runTask(async () => {
      if (!getCoder()) throw new Error("Enter a coder name first.");
      const label = passage.label === name ? null : name;
      await callApi("picked-label", { coder: getCoder(), row_id: passage.row_id, label });
      passage.label = label;
      for (const button of buttons) button.ariaPressed = button.textContent === label;
    }),
  }, name));
  return createElement("article", {},
    createElement("p", { className: "note" },
      applyStanceColor(createElement("b", { className: "score" }, score), passage.stance),
      attributes.filter(Boolean).join(" · ")),
    createElement("p", { className: "post-text", dir: "auto" }, passage.text),
    createElement("footer", {},
      createElement("details", {}, createElement("summary", {}, "Details"),
        ...details.map((line) => createElement("p", {}, line))),
      ...buttons));
}

function applyFilters() {
  const entries = [...new FormData(getElement("filters"))].filter(([, value]) => value);
  location.hash = buildPostsLink(entries);
}

// Labelling

const getQueueRequest = () => ({ coder: getCoder(), target: getElement("label-target").value || null });

async function loadQueue(parameters, isCurrent) {
  renderQueue(null);
  if (!getCoder()) return getElement("coder").focus();
  const loadedQueue = await callApi("queue", getQueueRequest());
  if (isCurrent()) renderQueue(loadedQueue);
}

function renderQueue(newQueue) {
  queue = newQueue;
  const passage = queue?.passage;
  getElement("label-task").hidden = !passage;
  getElement("undo").disabled = !queue?.last_passage_id;
  getElement("label-progress").textContent = queue
    ? `${formatCount(queue.labelled)} labelled, ${formatCount(queue.skipped)} skipped` : "";
  getElement("label-message").textContent = !getCoder() ? "Enter a coder name, then press Enter."
    : queue && !passage ? "No passage is left to label." : "";
  if (!passage) return;
  getElement("label-question").textContent = passage.target;
  const { text, sentence } = passage;
  const start = sentence === text ? -1 : text.indexOf(sentence);
  getElement("label-text").replaceChildren(...start < 0 ? [text] : [
    text.slice(0, start), createElement("mark", {}, sentence), text.slice(start + sentence.length),
  ]);
}

/** Save or undo a label. Input during a save is ignored: the next passage is not visible yet. */
async function submitAction(action) {
  const passageId = action === "undo" ? queue?.last_passage_id : queue?.passage?.passage_id;
  if (isSaving || !passageId) return;
  isSaving = true;
  const submittedNavigationId = navigationId;
  const isCurrent = () => submittedNavigationId === navigationId;
  const request = { ...getQueueRequest(), passage_id: passageId };
  try {
    const newQueue = await (action === "undo" ? callApi("undo", request)
      : callApi("sample-label", { ...request, label: action === "skip" ? null : action }));
    if (isCurrent()) renderQueue(newQueue);
  } catch (error) {
    if (error.status === 409) await loadQueue(null, isCurrent);
    throw error;
  } finally {
    isSaving = false;
  }
}

function handleKey(event) {
  const hasModifier = event.ctrlKey || event.metaKey || event.altKey;
  if (getElement("label-view").hidden || hasModifier || event.repeat) return;
  if (event.target.matches("input, select")) return;
  const buttons = [...document.querySelectorAll("[data-key]")];
  // `code` is the fallback for keyboard layouts without Latin letters.
  const key = /^[a-z]$/i.test(event.key) ? event.key : event.code.replace("Key", "");
  buttons.find((button) => button.dataset.key === key.toLowerCase())?.click();
}

// Validation

async function renderValidation(parameters, isCurrent) {
  const result = getElement("validation-result");
  result.replaceChildren("Scoring the labelled passages…");
  const { summary, targets, confusion } = await callApi("validation", {
    margin: getElement("margin").valueAsNumber,
  }).finally(() => isCurrent() && result.replaceChildren());
  if (!isCurrent()) return;

  const formatMeasure = (name) =>
    formatInterval(summary[name], summary[`${name}_low`], summary[`${name}_high`]);
  const lines = [`Labelled passages from the random sample: ${formatCount(summary.texts)}.`];
  if (summary.macro_f1 != null) {
    lines.push(`Macro-F1 is ${formatMeasure("macro_f1")} and accuracy ${formatMeasure("agreement")}.`);
  }
  lines.push(summary.multiply_coded
    ? `Krippendorff's alpha is ${formatMeasure("alpha")}, on ${summary.multiply_coded} passages.`
    : "Agreement between coders needs a second coder.");
  lines.push(summary.corrected ? "stancemap run corrects the stances with these labels."
    : `A correction needs ${overview.min_labels} labels.`);
  for (const [name, reason] of Object.entries(overview.exclusion_reasons)) {
    if (summary[name]) lines.push(`Left out: ${summary[name]} ${reason}.`);
  }
  result.append(createElement("p", {}, lines.join(" ")));
  const appendTable = (title, headings, rows) => rows.length && result.append(
    createElement("h2", {}, title),
    createElement("div", { className: "scroll" }, createElement("table", {}, ...createTable(headings, rows))));
  const overallCounts = Map.groupBy(confusion.filter((row) => row.target == null), (row) => row.label);
  appendTable("Confusion matrix", ["Label", ...CLASS_NAMES.map((name) => `Scorer: ${name}`)],
    [...overallCounts].map(([label, rows]) => [label, ...rows.map((row) => row.count)]));
  appendTable("By target",
    ["Target", "Labels", "Macro-F1", "Scorer's mean", "Mean by its own labels (95%)", "More labels needed"],
    targets.map((row) => [
      row.target, row.labels, formatNumber(row.macro_f1), formatNumber(row.scorer_stance),
      formatInterval(row.stance, row.low, row.high), row.more_labels ?? "–",
    ]));
}

// Navigation

const VIEWS = { map: renderMap, posts: renderPosts, label: loadQueue, validation: renderValidation };

function renderView() {
  const [path, query] = location.hash.slice(1).split("?");
  const view = Object.hasOwn(VIEWS, path) ? path : "map";
  for (const name of Object.keys(VIEWS)) {
    getElement(`${name}-view`).hidden = name !== view;
    document.querySelector(`nav [href="#${name}"]`).ariaCurrent = name === view ? "page" : null;
  }
  const currentId = ++navigationId;
  return runTask(() => VIEWS[view](new URLSearchParams(query), () => currentId === navigationId));
}

function populateControls() {
  const fields = getElement("filters").elements;
  const addOptions = (select, values) => select.append(...values.map((value) => new Option(value, value)));
  for (const name of ["target", "side", "kind"]) addOptions(fields[name], overview[`${name}s`]);
  addOptions(getElement("label-target"), overview.targets);
  for (const { community, name } of overview.communities) {
    fields.community.append(new Option(`${community}. ${name}`, community));
    getElement("community-list").append(createElement("li", { value: community }, name));
  }
  getElement("study-name").textContent = overview.name;
  getElement("coder").value = sessionStorage.getItem("coder") ?? "";
}

function addListeners() {
  let searchTimer;
  addEventListener("hashchange", renderView);
  addEventListener("keydown", handleKey);
  addEventListener("submit", (event) => event.preventDefault());
  getElement("target-search").oninput = renderMap;
  getElement("filters").onchange = applyFilters;
  getElement("filters").oninput = () => {
    clearTimeout(searchTimer);
    searchTimer = setTimeout(() => getElement("posts-view").hidden || applyFilters(), SEARCH_DELAY_MS);
  };
  getElement("margin").onchange = renderView;
  // Blurring returns the keyboard to the labelling shortcuts.
  getElement("coder-form").onsubmit = () => getElement("coder").blur();
  for (const id of ["coder", "label-target"]) {
    getElement(id).onchange = (event) => {
      sessionStorage.setItem("coder", getCoder());
      event.target.blur();
      renderView();
    };
  }
  for (const button of document.querySelectorAll("[data-action]")) {
    button.onclick = () => runTask(() => submitAction(button.dataset.action));
  }
}

runTask(async () => {
  overview = await callApi("overview");
  populateControls();
  addListeners();
  await renderView();
});
