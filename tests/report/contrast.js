() => {
  const context = document.createElement("canvas").getContext("2d", { willReadFrequently: true });
  // Composites `layers` of [color, opacity] over white, and returns the WCAG relative luminance.
  const computeLuminance = (layers) => {
    for (const [color, opacity] of [["white", 1], ...layers]) {
      Object.assign(context, { fillStyle: color, globalAlpha: opacity }).fillRect(0, 0, 1, 1);
    }
    const [red, green, blue] = [...context.getImageData(0, 0, 1, 1).data].map((byte) => byte / 255)
      .map((value) => (value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4));
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
  };
  const listBackgrounds = (element) => (element
    ? [...listBackgrounds(element.parentElement), [getComputedStyle(element).backgroundColor, 1]] : []);
  const listRectsUnder = (text) => {
    const { x, y, width, height } = text.getBoundingClientRect();
    const [centerX, centerY] = [x + width / 2, y + height / 2];
    return [...text.closest("svg").querySelectorAll(".mark-rect path")].filter((rect) => {
      const { left, right, top, bottom } = rect.getBoundingClientRect();
      return left < centerX && centerX < right && top < centerY && centerY < bottom;
    }).map(getComputedStyle).map((style) => [style.fill, style.fillOpacity * style.opacity]);
  };
  const hasText = (element) => [...element.childNodes].some((node) => node.nodeType === 3 && node.data.trim());
  return [...document.body.querySelectorAll("*")]
    .filter((element) => hasText(element) && element.checkVisibility({ opacityProperty: true }))
    .map((element) => {
      const [style, isSvg] = [getComputedStyle(element), element instanceof SVGElement];
      const background = [...listBackgrounds(element), ...(isSvg ? listRectsUnder(element) : [])];
      const foreground = [...background, [isSvg ? style.fill : style.color, Number(style.opacity)]];
      const [first, second] = [foreground, background].map((layers) => computeLuminance(layers) + 0.05);
      return { text: element.textContent.slice(0, 40), ratio: Math.max(first / second, second / first) };
    });
}
