// The reader's selections. They are mirrored in the URL fragment, so a reload or a link restores them.
const selects = $$("select[name]");
const getOptionValues = (select) => [...select.options].map((option) => option.value);

// All values are strings. An empty `target` or `community` means that none is selected.
const ALLOWED_VALUES = {
  target: ["", ...payload.targets],
  community: ["", ...payload.communities.map(({ id }) => String(id))],
  measure: ["stance", "relative"],
  theme: ["", "light", "dark"],
  ...Object.fromEntries(selects.map((select) => [select.name, getOptionValues(select)])),
};
const DEFAULT_STATE = {
  target: payload.targets[0],
  community: "",
  measure: "stance",
  theme: "",
  ...Object.fromEntries(selects.map((select) => [select.name, select.value])),
};
const state = { ...DEFAULT_STATE };
const subscriptions = [];

// Calls `render` now, and again whenever one of the `keys` of the state changes.
function subscribe(keys, render) {
  subscriptions.push({ keys, render });
  render();
}

// Applies the valid entries of `changes`. `section` is the id of the element that the URL scrolls to.
function updateState(changes, section) {
  const previousState = { ...state };
  for (const [key, allowedValues] of Object.entries(ALLOWED_VALUES)) {
    if (allowedValues.includes(changes[key])) state[key] = changes[key];
  }
  if (!state.target && !state.community) state.target = DEFAULT_STATE.target;
  for (const select of selects) select.value = state[select.name];
  $(`[name=measure][value=${state.measure}]`).checked = true;
  for (const { keys, render } of subscriptions) {
    if (keys.some((key) => state[key] !== previousState[key])) render();
  }
  const parameters = new URLSearchParams(section ? { section } : {});
  for (const key in state) {
    if (state[key] !== DEFAULT_STATE[key]) parameters.set(key, state[key]);
  }
  if (parameters.size || location.hash) history.replaceState(null, "", `#${parameters}`);
}

// Parses `#id` or `#section=id&key=value`.
function parseFragment() {
  const fragment = location.hash.slice(1);
  return fragment.includes("=") ? Object.fromEntries(new URLSearchParams(fragment)) : { section: fragment };
}

// Applies the URL fragment to the state, and returns the element that it points to, if any.
function applyFragment() {
  const { section, ...changes } = parseFragment();
  updateState(changes, section);
  return section ? document.getElementById(section) : null;
}

function initializeState() {
  addEventListener("hashchange", () => applyFragment()?.scrollIntoView());
  for (const control of $$("select[name], input[name]")) {
    control.onchange = () => updateState({ [control.name]: control.value }, control.closest("section").id);
  }
  subscribe(["theme"], () => { document.documentElement.style.colorScheme = state.theme; });
  $("#theme").onclick = () => {
    const isDark = state.theme ? state.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    updateState({ theme: isDark ? "light" : "dark" }, parseFragment().section);
  };
}
