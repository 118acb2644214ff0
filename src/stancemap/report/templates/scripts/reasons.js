// The table of arguments: each community's key phrases for and against the selected target.
const POSITION_TITLES = { favor: "Authors who are for", against: "Authors who are against" };

// Only the private report has example posts.
function createPhrase(row) {
  const content = [row.phrase, " ", createElement("small", {}, `${row.authors} of ${row.position_authors}`)];
  const examples = (payload.tables.examples ? getTableRows("examples") : [])
    .filter((example) => ["target", "community", "position", "phrase"].every((key) => example[key] === row[key]));
  if (!examples.length) return createElement("div", {}, ...content);
  return createElement("details", {}, createElement("summary", {}, ...content),
    ...examples.map(({ text }) => createElement("p", { className: "small" }, text)));
}

function createPhraseList(rows) {
  const items = rows.sort((a, b) => a.rank - b.rank).map(createPhrase);
  return createElement("td", {}, ...(items.length ? items : ["–"]));
}

function renderArguments() {
  const rows = getTableRows("arguments").filter((row) => row.target === state.reasons);
  const headings = ["Community", ...Object.values(POSITION_TITLES)]
    .map((title) => createElement("th", { scope: "col" }, title));
  const tableRows = [...Map.groupBy(rows, (row) => row.label)].map(([label, phrases]) => createElement("tr", {},
    createElement("th", { scope: "row" }, label),
    ...Object.keys(POSITION_TITLES).map((position) => createPhraseList(phrases.filter((row) => row.position === position)))));
  $("#arguments").parentNode.hidden = !rows.length;
  $("#no-arguments").hidden = rows.length > 0;
  $("#arguments").replaceChildren(createElement("table", {},
    createElement("thead", {}, createElement("tr", {}, ...headings)), createElement("tbody", {}, ...tableRows)));
  setDownloadSource($("#arguments"), () => ({ name: `arguments ${state.reasons}`, rows }));
}
