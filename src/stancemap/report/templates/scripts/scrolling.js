// Adds a hint below each scroll container while part of its content is out of view.
const OVERFLOW_TOLERANCE = 4;

function addOverflowHint(container) {
  const hint = createElement("p", { className: "overflow-hint", ariaHidden: "true" });
  container.after(hint);
  const updateHint = () => {
    const hiddenHeight = container.scrollHeight - container.clientHeight;
    const hiddenWidth = container.scrollWidth - container.clientWidth;
    const directions = [
      hiddenHeight - container.scrollTop > OVERFLOW_TOLERANCE && "down ↓",
      hiddenWidth - container.scrollLeft > OVERFLOW_TOLERANCE && "right →",
    ].filter(Boolean);
    hint.textContent = directions.length ? `Scroll ${directions.join(" or ")} for more` : "";
    hint.hidden = Math.max(hiddenHeight, hiddenWidth) <= OVERFLOW_TOLERANCE;
  };
  const resizeObserver = new ResizeObserver(() => requestAnimationFrame(updateHint));
  const observeContent = () => {
    resizeObserver.disconnect();
    for (const element of [container, ...container.children]) resizeObserver.observe(element);
  };
  new MutationObserver(observeContent).observe(container, { childList: true });
  container.addEventListener("scroll", updateHint, { passive: true });
  observeContent();
}
