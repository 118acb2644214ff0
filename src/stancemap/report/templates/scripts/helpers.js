// DOM, formatting and table helpers. User text enters the page only as text nodes or properties.
const $ = (selector, root = document) => root.querySelector(selector);
const $$ = (selector, root = document) => [...root.querySelectorAll(selector)];
const payload = JSON.parse($("#data").textContent);

function createElement(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function formatCount(count, singular, plural = `${singular}s`) {
  return `${count.toLocaleString("en")} ${count === 1 ? singular : plural}`;
}

// Rounds exact ties to even, as Python does, so that the scripts and the templates print one figure.
const decimalFormat = new Intl.NumberFormat("en", {
  minimumFractionDigits: 2, maximumFractionDigits: 2, roundingMode: "halfEven", signDisplay: "exceptZero",
});

// toFixed(30) passes the binary value; given a number, Intl would round its shortest decimal form.
const formatSigned = (value) => decimalFormat.format(value.toFixed(30)).replace("-", "−");
const formatPercent = (share) => `${Math.round(100 * share)}%`;

// Decodes a table from `pack_table` in payload.py. Missing values are null.
function unpackTable({ rowCount, columns }) {
  const rows = Array.from({ length: rowCount }, () => ({}));
  for (const [name, { values, dictionary, divisor }] of Object.entries(columns)) {
    values.forEach((value, index) => {
      rows[index][name] = dictionary ? dictionary[value] ?? null : value === null ? null : value / divisor;
    });
  }
  return rows;
}

// Returns a Map from target to a Map from community to row.
function indexByCell(rows) {
  const groups = [...Map.groupBy(rows, (row) => row.target)];
  return new Map(groups.map(([target, group]) => [target, new Map(group.map((row) => [row.community, row]))]));
}

// Returns `compute` with its result cached for each argument.
function memoize(compute) {
  const cache = new Map();
  return (key) => {
    if (!cache.has(key)) cache.set(key, compute(key));
    return cache.get(key);
  };
}

const getTableRows = memoize((name) => unpackTable(payload.tables[name]));

// Sets the background of `element` to the color of `stance`, which is between -1 and 1.
function applyStanceColor(element, stance) {
  const endColor = stance < 0 ? "against_fill" : "favor_fill";
  const percentage = Math.round(100 * Math.min(1, Math.abs(stance)));
  element.style.backgroundColor = `color-mix(in lab, var(--${endColor}) ${percentage}%, var(--neutral_fill))`;
  return element;
}
