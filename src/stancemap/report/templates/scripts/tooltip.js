// Chart tooltips for the mouse, touch and the keyboard. Vega stores each mark's item in `__data__`.
const MAX_POINTER_DISTANCE = 28;
const tooltip = $("#tooltip");
let activeMark = null;

const listTooltipMarks = (chart) => $$("path", chart).filter((mark) => mark.__data__?.tooltip);

function hideTooltip() {
  activeMark?.classList.remove("active-mark");
  activeMark = null;
  tooltip.hidden = true;
}

function showTooltip(mark) {
  if (mark === activeMark) return;
  hideTooltip();
  if (!mark) return;
  activeMark = mark;
  mark.classList.add("active-mark");
  const { title, ...fields } = mark.__data__.tooltip;
  const rows = Object.entries(fields).filter(([, value]) => !["null", "NaN"].includes(value))
    .map(([name, value]) => createElement("div", {}, createElement("span", {}, name), value));
  tooltip.replaceChildren(createElement("b", {}, title), ...rows);
  tooltip.hidden = false;
  const bounds = mark.getBoundingClientRect();
  const maxLeft = document.documentElement.clientWidth - tooltip.offsetWidth - 4;
  const left = Math.max(4, Math.min(maxLeft, bounds.x + (bounds.width - tooltip.offsetWidth) / 2));
  const topIfAbove = bounds.top - tooltip.offsetHeight - 8;
  const top = topIfAbove > $("nav").offsetHeight ? topIfAbove : bounds.bottom + 8;
  tooltip.style.translate = `${left + scrollX}px ${top + scrollY}px`;
}

function findNearestMark(chart, { clientX: x, clientY: y }) {
  let [nearestMark, minDistance] = [null, MAX_POINTER_DISTANCE];
  for (const mark of listTooltipMarks(chart)) {
    const { left, right, top, bottom } = mark.getBoundingClientRect();
    const distance = Math.hypot(Math.max(left - x, 0, x - right), Math.max(top - y, 0, y - bottom));
    if (distance < minDistance) [nearestMark, minDistance] = [mark, distance];
  }
  return nearestMark;
}

// Returns the marks in reading order: by panel, then by time, or else by row and column.
function sortMarks(marks) {
  const groups = Map.groupBy(marks, (mark) => mark.parentNode);
  const compareItems = (a, b) => (a.datum._time ? a.x - b.x : a.bounds.y1 - b.bounds.y1 || a.x - b.x);
  return [...groups.values()].flatMap((group) => group.sort((a, b) => compareItems(a.__data__, b.__data__)));
}

function enableTooltips(chart) {
  chart.tabIndex = 0;
  chart.role = "group";
  chart.onclick = (event) => showTooltip(findNearestMark(chart, event));
  chart.onpointermove = (event) => {
    if (event.pointerType === "mouse") showTooltip(findNearestMark(chart, event));
  };
  chart.onpointerleave = (event) => {
    if (event.pointerType === "mouse") hideTooltip();
  };
  chart.onblur = hideTooltip;
  chart.onkeydown = (event) => {
    if (event.key === "Escape") hideTooltip();
    const step = { ArrowDown: 1, ArrowRight: 1, ArrowUp: -1, ArrowLeft: -1 }[event.key];
    if (!step) return;
    event.preventDefault();
    const marks = sortMarks(listTooltipMarks(chart));
    const mark = marks[Math.max(0, Math.min(marks.length - 1, marks.indexOf(activeMark) + step))];
    mark?.scrollIntoView({ block: "nearest" });
    showTooltip(mark);
  };
}
