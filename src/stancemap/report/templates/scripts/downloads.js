// SVG, PNG and CSV downloads. Images have the chart's title and the light palette in either theme.
const PNG_SCALE = 3;
const MAX_PNG_SIDE = 16000;
const downloadSources = new Map();

// `getSource` returns { name, rows, spec } for the figure around `element`; `spec` is optional.
function setDownloadSource(element, getSource) {
  downloadSources.set(element.closest("figure"), getSource);
}

// Text that a spreadsheet would run as a formula gets a leading apostrophe, as in the result files.
function formatCsvField(value) {
  if (typeof value !== "string") return String(value ?? "");
  const text = /^'*\s*[=+\-@]/.test(value) ? `'${value}` : value;
  return /[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

function createCsvBlob(rows) {
  const fields = [...new Set(rows.flatMap(Object.keys))].filter((field) => !field.startsWith("_"));
  const lines = [fields, ...rows.map((row) => fields.map((field) => row[field]))];
  const text = lines.map((line) => `${line.map(formatCsvField).join(",")}\n`).join("");
  return new Blob(["\ufeff", text], { type: "text/csv" });  // Excel needs the BOM to read UTF-8.
}

async function createImageBlob(spec, format) {
  const options = { renderer: "none", actions: false, defaultStyle: false, tooltip: false };
  const { view, finalize } = await vegaEmbed(createElement("div"), structuredClone(spec), options);
  try {
    if (format === "svg") {
      const svg = (await view.toSVG()).replace(/[\x00-\x08\x0b-\x1f\ufffe\uffff]/g, " ");
      return new Blob([svg], { type: "image/svg+xml" });
    }
    const { bounds } = view.scenegraph().root;
    const canvas = await view.toCanvas(Math.min(PNG_SCALE, MAX_PNG_SIDE / Math.max(bounds.width(), bounds.height())));
    return await new Promise((resolve) => canvas.toBlob(resolve));
  } finally {
    finalize();
  }
}

async function downloadFigure(figure, format) {
  const { name, rows, spec } = downloadSources.get(figure)();
  const blob = format === "csv" ? createCsvBlob(rows) : await createImageBlob(spec, format);
  const words = `${payload.isSynthetic ? "synthetic " : ""}${name}`.toLowerCase().match(/[\p{L}\p{N}]+/gu);
  const download = `${(words?.join("-") ?? "chart").slice(0, 80)}.${format}`;
  const href = URL.createObjectURL(blob);
  createElement("a", { href, download }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

function initializeDownloads() {
  for (const toolbar of $$(".downloads")) {
    const { name, formats } = toolbar.dataset;
    if (name) setDownloadSource(toolbar, () => ({ name, rows: JSON.parse($("script", toolbar).textContent) }));
    toolbar.append("Download", ...formats.split(" ").map((format) => createElement(
      "button",
      { value: format, onclick: () => downloadFigure(toolbar.closest("figure"), format) },
      format.toUpperCase(),
    )));
  }
}
