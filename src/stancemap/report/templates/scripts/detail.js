// The panel beside the map: the selected cell, its ranking and its significant differences.
const pairCounts = new Map(unpackTable(payload.pairCounts).map((row) => [row.target, row]));
const MISSING_ESTIMATE_REASONS = {
  no_mentions: "no evidence, as nobody in it mentions this target",
  no_relevant_posts: "no evidence, as no post in it takes a position on this statement",
  too_few_authors: "no estimate, as fewer than five of its authors mention this target",
  unscored: "no estimate, as too few of its mentions were scored; raise score.mentions",
  unsupported_language: "no estimate, as its mentions are in a language that the scorer does not read",
};

// Returns "above communities 2, 5; below community 1", or an empty string if `cell` differs from no other.
function formatDifferences(cell) {
  const { higher_than: higherThan, lower_than: lowerThan } = getTests(cell.target, cell.community);
  return [higherThan && `above ${higherThan}`, lowerThan && `below ${lowerThan}`].filter(Boolean).join("; ");
}

// Returns the selected measure of `cell`, with its interval and support.
function formatEstimate(cell) {
  if (cell.stance === null) return `${MISSING_ESTIMATE_REASONS[cell.reason] ?? "no estimate"}.`;
  const value = cell[state.measure];
  const bounds = cell.low === null ? [] : [cell.low, cell.high].map((bound) => bound + (value - cell.stance));
  const interval = bounds.length ? ` (${bounds.map(formatSigned).join(" to ")})` : "";
  const reference = state.measure === "relative" ? " against the target's mean" : "";
  return `${state.measure} ${formatSigned(value)}${interval}${reference}, ${cell.support}.`;
}

function formatEvidence(cell) {
  const { own_stance: ownStance } = getTests(cell.target, cell.community);
  const isShrunk = cell.own_weight < 1 && !getMethod().isGenerative;
  const showsOwnStance = isShrunk && state.measure === "stance" && Number.isFinite(ownStance);
  const scored = cell.scored_authors ? `, ${cell.scored_authors.toLocaleString("en")} of them scored` : "";
  const differences = formatDifferences(cell);
  return [
    cell.mentions === 0 && "None of its authors mentions this target.",
    cell.mentions > 0 && `${formatCount(cell.mentions, "mention")} by ${formatCount(cell.mentioning_authors, "author")}${scored}.`,
    !Number.isFinite(cell.mentions) && "Fewer than five of its authors have a usable mention, so they are neither counted nor used.",
    isShrunk && cell.own_weight > 0 && `They carry ${formatPercent(cell.own_weight)} of the estimate`
      + (showsOwnStance ? `, and alone average ${formatSigned(ownStance)}.` : "."),
    differences ? `It is clearly ${differences}.` : Number.isFinite(ownStance) && "It does not clearly differ from any other.",
  ].filter(Boolean).join(" ");
}

function createSharesBar(cell) {
  const shares = { against: cell.against_share, neutral: cell.neutral_share, for: cell.favor_share };
  const entries = Object.entries(shares);
  return createElement("div", { className: "shares" },
    createElement("div", {}, ...entries.map(([name, share]) => createElement("i", { className: name, style: `flex: ${share}` }))),
    createElement("small", {}, entries.map(([name, share]) => `${formatPercent(share)} ${name}`).join(", ")));
}

function createCellDescription(cell) {
  const createLink = (parameters, text) => createElement("a", { href: `#${new URLSearchParams(parameters)}` }, text);
  const links = [
    ALLOWED_VALUES.reasons?.includes(cell.target) && createLink({ section: "reasons", reasons: cell.target }, "Why they say so"),
    payload.evidence && createLink({ section: "evidence" }, "Read the texts behind it"),
  ].filter(Boolean);
  return [
    createElement("p", {}, createElement("b", {}, cell.label), `: ${formatEstimate(cell)}`),
    cell.stance !== null && createElement("p", { className: "small" }, formatEvidence(cell)),
    Number.isFinite(cell.favor_share) && createSharesBar(cell),
    links.length && createElement("p", { className: "cell-links" }, ...links),
  ].filter(Boolean);
}

// Below the two-column breakpoint the panel is out of view, so a sticky bar repeats its first line.
function renderCellPreview(heading, cell) {
  $("#cell-preview").hidden = !state.community && state.target === DEFAULT_STATE.target;
  $("#cell-preview").replaceChildren(
    createElement("b", {}, cell ? `${cell.label} on ${cell.target}` : heading),
    cell ? `: ${formatEstimate(cell)} ` : " ",
    createElement("a", { href: "#detail" }, "Ranking and details ↓"));
}

function renderDifferences(rows) {
  const significantRows = rows.filter(formatDifferences).sort((a, b) => b[state.measure] - a[state.measure]);
  const counts = pairCounts.get(state.target);
  $("#differences p").textContent = !state.target
    ? `It differs from some other community on ${significantRows.length} of ${formatCount(rows.length, "target")}.`
    : counts
      ? `${counts.significant.toLocaleString("en")} of ${formatCount(counts.tested, "tested pair")} of communities.`
      : "No two communities have enough authors to test.";
  $("#differences ul").replaceChildren(...significantRows.map((row) => createElement(
    "li", {}, createElement("b", {}, row.label), createElement("span", {}, formatDifferences(row)),
  )));
}

function renderDetail() {
  const community = getSelectedCommunity();
  const heading = state.target || community.label;
  const rows = state.target
    ? payload.communities.map((each) => getCell(state.target, each))
    : payload.targets.map((target) => ({ ...getCell(target, community), label: target }));
  const cell = state.target && community ? getCell(state.target, community) : null;
  const missingCount = rows.filter((row) => row.stance === null).length;
  const missing = state.target ? formatCount(missingCount, "community", "communities") : formatCount(missingCount, "target");
  $("#detail h3").textContent = heading;
  $("#detail .scrollable").scrollTop = 0;
  $("#cell").replaceChildren(
    ...(cell ? createCellDescription(cell) : []),
    missingCount ? createElement("p", { className: "small" }, `No estimate for ${missing}.`) : "");
  $("#shift-note").hidden = state.measure !== "relative";
  $("#ranking").parentNode.hidden = missingCount === rows.length;
  renderChart($("#ranking"), addMethodSubtitle(fillTemplate(`ranking-${state.measure}`, rows, heading)));
  renderDifferences(rows);
  renderCellPreview(heading, cell);
}
