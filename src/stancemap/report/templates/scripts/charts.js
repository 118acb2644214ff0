// Renders Vega-Lite specifications at the width of their containers, one at a time.
// Colors are CSS variables, so that a change of theme, or printing, needs no new rendering.
const chartSpecs = new Map();
let renderQueue = Promise.resolve();

// Returns the template `name` with `rows` as its data and `selection` appended to its title.
function fillTemplate(name, rows, selection) {
  const template = payload.charts[name];
  const text = [template.title.text, selection].filter(Boolean).join(": ");
  return { ...template, data: { values: rows }, title: { ...template.title, text } };
}

function renderChart(container, spec) {
  if (!chartSpecs.has(container)) enableTooltips(container);
  chartSpecs.set(container, spec);
  setDownloadSource(container, () => ({ name: spec.title.text, rows: spec.data.values, spec }));
  container.ariaLabel = `Chart: ${spec.title.text}. Arrow keys read its values.`;
  container.ariaBusy = "true";
  const request = container.latestRequest = Symbol();
  renderQueue = renderQueue.then(async () => {
    await new Promise((resolve) => setTimeout(resolve));  // Yields to input and painting.
    if (container.latestRequest !== request) return;
    const content = createElement("div");
    const options = { renderer: "svg", actions: false, defaultStyle: false, tooltip: () => {} };
    const width = container.clientWidth;
    const embedded = width ? await vegaEmbed(content, fitSpec(spec, width), options) : null;
    container.embedded?.finalize();
    container.embedded = embedded;
    container.replaceChildren(content);
    if (container.latestRequest === request) container.ariaBusy = "false";
  }).catch(console.error);
}

// Returns a copy of `original` for the page: untitled, in the page's colors and `width` pixels wide.
function fitSpec(original, width) {
  const { title, ...spec } = structuredClone(original);
  Object.assign(spec, { background: "transparent", padding: 2, description: title.text });
  for (const parameter of spec.params) {
    const isWidth = parameter.name === "max_label_width";
    parameter.value = isWidth ? Math.min(260, width * 0.44) : `var(--${parameter.name})`;
  }
  if (spec.facet) {
    const panelCount = new Set(spec.data.values.map((row) => row.label)).size;
    const maxColumns = Math.min(4, Math.max(1, Math.floor(width / 165)));
    spec.columns = Math.ceil(panelCount / Math.ceil(panelCount / maxColumns));
    spec.spec.width = Math.min(480, (width - 36) / spec.columns - spec.spacing - 8);
    if (spec.spec.width < 200) spec.config.axisX = { labelOverlap: true, labelSeparation: 6 };
    return spec;
  }
  if (spec.height.step) {  // Autosize does not support a step height.
    const { field } = spec.encoding.y;
    const drawnRows = spec.data.values.filter((row) => row.stance !== null);
    spec.height = spec.height.step * new Set(drawnRows.map((row) => row[field])).size;
  }
  if (width < 480) {
    spec.config.axisXBand.labelAngle = -90;
    spec.config.legend.labelLimit = width * 0.22;
    spec.config.legend.layout.bounds = "full";
    spec.config.legend.layout.anchor = "end";  // Long row labels leave no space for it at the start.
  }
  return { ...spec, width, autosize: { type: "fit-x", contains: "padding" } };
}

// Renders the chart `name` from the rows of its table whose `field` equals `state[stateKey]`.
function bindFilteredChart(name, stateKey, field) {
  const container = $(`[data-chart=${name}]`);
  if (!container) return;
  subscribe([stateKey], () => {
    const rows = getTableRows(name).filter((row) => row[field] === state[stateKey]);
    container.parentNode.hidden = !rows.length;
    renderChart(container, fillTemplate(name, rows, $(`[name=${stateKey}]`).selectedOptions[0].text));
  });
}

function initializeCharts() {
  for (const container of $$("[data-chart]")) {
    const spec = payload.charts[container.dataset.chart];
    if (spec && !(container.dataset.chart in payload.tables)) renderChart(container, spec);
  }
  if (state.polarization) {
    subscribe(["polarization"], () => {
      const name = `polarization-${state.polarization.replaceAll("_", "-")}`;
      renderChart($("[data-chart=polarization]"), payload.charts[name]);
      for (const definition of $$("[data-measure]")) {
        definition.hidden = definition.dataset.measure !== state.polarization;
      }
    });
  }
  bindFilteredChart("emotions", "reasons", "target");
  bindFilteredChart("trends", "trend", "target");
  bindFilteredChart("flows", "period", "period");
  let [renderedWidth, timeoutId] = [innerWidth];
  addEventListener("resize", () => {
    if (renderedWidth === innerWidth) return;
    renderedWidth = innerWidth;
    clearTimeout(timeoutId);
    timeoutId = setTimeout(() => chartSpecs.forEach((spec, container) => renderChart(container, spec)), 150);
  });
}
