// The map: a table of targets by communities, in which every heading and cell is a button.
const COMMUNITIES_PER_PAGE = 20;
const MAX_MAP_ROWS = 200;
const testsByCell = indexByCell(unpackTable(payload.tests));
const getMethod = () => payload.methods.find(({ name }) => name === state.method);
const getCellIndex = memoize((method) => indexByCell(unpackTable(method.cells)));
const getSelectedCommunity = () => payload.communities.find(({ id }) => String(id) === state.community);
const getTests = (target, community) => testsByCell.get(target)?.get(community) ?? {};

// Returns the selected method's estimate, with the community's `label`.
function getCell(target, { id, label }) {
  const emptyCell = { community: id, label, target, stance: null, relative: null, low: null, high: null };
  return { ...emptyCell, support: "none", ...getCellIndex(getMethod()).get(target)?.get(id) };
}

// Returns `spec` with the selected method as the first line of its subtitle.
function addMethodSubtitle(spec) {
  return { ...spec, title: { ...spec.title, subtitle: spec.title.subtitle.with(0, `Method ${state.method}`) } };
}

function createMapButton(target, community, properties, ...children) {
  const selection = { target, community: String(community) };
  return createElement("button", { selection, tabIndex: -1, ...properties }, ...children);
}

function createColumnHeading({ id, label, share, sidedShare }) {
  const button = createMapButton("", id, { title: label }, createElement("span", {}, label));
  const sideBar = share === null ? "" : createElement(
    "div", { className: "side-bar", style: `--first-share: ${share}; --sided-share: ${sidedShare}` },
  );
  return createElement("th", { scope: "col" }, button, sideBar);
}

function createMapCell(cell) {
  const value = cell[state.measure];
  const text = value === null ? "–" : formatSigned(value);
  const title = `${cell.label} on ${cell.target}: ${value === null ? "no estimate" : `${text} (${cell.support})`}`;
  const departs = !getMethod().isGenerative && getTests(cell.target, cell.community).departs;
  const properties = { className: cell.support + (departs ? " departs" : ""), title, ariaLabel: title };
  const button = createMapButton(cell.target, cell.community, properties, text.replace("+", "").replace("0.", "."));
  return createElement("td", {}, value === null ? button : applyStanceColor(button, value));
}

function renderMap() {
  const firstIndex = $("#community-page").selectedIndex * COMMUNITIES_PER_PAGE;
  const communities = payload.communities.slice(firstIndex, firstIndex + COMMUNITIES_PER_PAGE)
    .sort((a, b) => (b.share ?? 0.5) - (a.share ?? 0.5));
  const query = $("#search").value.trim().toLowerCase();
  const matches = payload.targets.filter((target) => target.toLowerCase().includes(query));
  const targets = matches.filter((target, index) => index < MAX_MAP_ROWS || target === state.target);
  const grid = targets.map((target) => communities.map((community) => getCell(target, community)));
  const rows = targets.map((target, index) => createElement("tr", {},
    createElement("th", { scope: "row" }, createMapButton(target, "", { title: target }, target)),
    ...grid[index].map(createMapCell)));
  const className = communities.length <= 6 ? "few-columns" : communities.length > 14 ? "many-columns" : "";
  $("#map").replaceChildren(createElement("table", { className, style: `--columns: ${communities.length}` },
    createElement("thead", {}, createElement("tr", {}, createElement("td"), ...communities.map(createColumnHeading))),
    createElement("tbody", {}, ...rows)));
  setDownloadSource($("#map"), () => {
    const spec = addMethodSubtitle(fillTemplate(`heatmap-${state.measure}`, grid.flat()));
    return { name: `map ${state.method} ${state.measure}`, rows: grid.flat(), spec };
  });
  renderMapCaption(targets.length, matches.length);
  markSelection();
  updateMapOverflow();
}

// A map that fits the page's width scrolls with the page; its headings then stick below the nav.
function updateMapOverflow() {
  $("#map").classList.toggle("fits-width", $("#map table").offsetWidth <= $("#map").offsetWidth);
}

function renderMapCaption(rowCount, matchCount) {
  const isRelative = state.measure === "relative";
  $("#legend-minimum").textContent = isRelative ? "−1 below" : "−1 against";
  $("#legend-maximum").textContent = isRelative ? "+1 above the mean" : "+1 for";
  const { name, description, isGenerative } = getMethod();
  $("#map-caption").textContent = [
    !matchCount && "No target matches the search.",
    rowCount < matchCount && `These are ${rowCount} of ${formatCount(matchCount, "target")}: search for the others.`,
    `The method “${name}” ${description}.`,
    isGenerative && "Its intervals leave out what the model gets wrong.",
    isRelative && "Relative is the stance minus the target's mean over communities.",
  ].filter(Boolean).join(" ");
}

// Marks the selected headings and cell, and makes one button the map's only tab stop.
function markSelection() {
  const buttons = $$("#map button");
  for (const button of buttons) {
    const { target, community } = button.selection;
    const isPressed = ["", state.target].includes(target) && ["", state.community].includes(community);
    if (isPressed || button.ariaPressed) button.ariaPressed = String(isPressed);
  }
  setTabStop($("#map td [aria-pressed=true]") ?? $("#map td button") ?? buttons[0]);
}

function setTabStop(button) {
  for (const previous of $$("#map [tabindex='0']")) previous.tabIndex = -1;
  button.tabIndex = 0;
}

function moveFocus(event) {
  const step = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] }[event.key];
  const cell = event.target.closest("td, th");
  if (!step || !cell) return;
  event.preventDefault();
  const row = $("#map table").rows[cell.parentNode.rowIndex + step[0]];
  const button = row?.cells[cell.cellIndex + step[1]]?.querySelector("button");
  if (!button) return;
  setTabStop(button);
  button.focus({ preventScroll: true });
  button.scrollIntoView({ block: "nearest", inline: "nearest" });
}

// Renders the map again if the selected cell is on another page or filtered out.
function revealSelection() {
  const isRendered = (key) => !state[key] || $$("#map th button").some(({ selection }) => selection[key] === state[key]);
  if (isRendered("target") && isRendered("community")) return markSelection();
  if (!isRendered("target")) $("#search").value = "";
  if (state.community) {
    const index = payload.communities.indexOf(getSelectedCommunity());
    $("#community-page").selectedIndex = Math.floor(index / COMMUNITIES_PER_PAGE);
  }
  renderMap();
}

function initializeMap() {
  const pageSelect = $("#community-page");
  for (let index = 0; index < payload.communities.length; index += COMMUNITIES_PER_PAGE) {
    const page = payload.communities.slice(index, index + COMMUNITIES_PER_PAGE);
    pageSelect.append(createElement("option", {}, `${page[0].id} to ${page.at(-1).id}`));
  }
  pageSelect.parentNode.hidden = pageSelect.length === 1;
  pageSelect.oninput = $("#search").oninput = renderMap;
  $("#map").onkeydown = moveFocus;
  $("#map").onclick = (event) => {
    const button = event.target.closest("button");
    if (button) updateState(button.selection, "stances");
  };
  addEventListener("resize", updateMapOverflow);
  subscribe(["method", "measure"], renderMap);
  subscribe(["target", "community"], revealSelection);
}
