// Entry point.
async function copyMethodsParagraph() {
  getSelection().selectAllChildren($("#paragraph"));
  try {
    await navigator.clipboard.writeText($("#paragraph").innerText);
    $("#copy").textContent = "Copied";
  } catch {
    $("#copy").textContent = "Selected: now copy it";
  }
}

const linkedElement = applyFragment();
initializeState();
initializeDownloads();
$$(".scrollable").forEach(addOverflowHint);
initializeMap();
if (payload.evidence) subscribe(["target", "community"], renderEvidence);
if (payload.tables.arguments) subscribe(["reasons"], renderArguments);
subscribe(["target", "community", "method", "measure"], renderDetail);
initializeCharts();
$("#copy").onclick = copyMethodsParagraph;
// Charts above the linked element move it as they render, so scroll again unless the reader has.
linkedElement?.scrollIntoView();
let hasInteracted = false;
for (const type of ["wheel", "pointerdown", "keydown"]) {
  addEventListener(type, () => { hasInteracted = true; }, { once: true, passive: true });
}
renderQueue.then(() => hasInteracted || linkedElement?.scrollIntoView());
