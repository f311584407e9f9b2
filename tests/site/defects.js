// What a reader would see to be wrong with the open page, once everything is unfolded.
async () => {
  const all = (selector) => [...document.querySelectorAll(`article :is(${selector})`)];
  const defects = [];
  const report = (kind, element) => defects.push(`${kind}: ${element.textContent.slice(0, 80)}`);
  all("details").forEach((details) => (details.open = true));
  await new Promise(requestAnimationFrame); // lays the folds out, so that their fonts are asked for
  await document.fonts.ready;
  document.getAnimations().forEach((transition) => transition.finish());

  all(".math").filter((math) => !math.querySelector("mjx-container"))
    .forEach((math) => report("unrendered maths", math));
  // MathJax shows an unknown macro in red.
  all("mjx-merror, mjx-mtext[style*=red]").forEach((math) => report("bad maths", math));

  for (const image of all("img")) {
    await image.decode().catch(() => defects.push(`broken image: ${image.alt}`));
    if (!image.alt) defects.push("image without alt text");
  }

  const edge = document.documentElement.clientWidth;
  if (document.documentElement.scrollWidth > edge) defects.push("the page scrolls sideways");
  const article = document.querySelector("article");
  if (article.scrollWidth > article.clientWidth + 1) defects.push("the text scrolls sideways");

  const overflows = (box) => box.scrollWidth > box.clientWidth + 2;
  all(".math").filter(overflows).forEach((math) => report("cut off", math));
  all(".advsnr-check, .advsnr-check-evidence, .advsnr-comparisons td").filter(overflows)
    .forEach((box) => report("a check does not fit", box));
  // Formulas and highlighted code hold most of a page's elements.
  const elements = all(":not(pre *, mjx-container, mjx-container *, style, script)");
  for (const box of elements.filter((element) => !element.matches("svg *, .visually-hidden"))) {
    if (getComputedStyle(box).overflowX === "visible" || !overflows(box)) continue;
    if (!getComputedStyle(box).backgroundAttachment.includes("local")) report("no sign that it scrolls", box);
  }

  const side = (cell) => getComputedStyle(cell).textAlign.replace("start", "left");
  for (const table of all("table")) {
    const columns = new Map([...table.querySelectorAll("tbody tr:first-child > *")]
      .map((cell) => [`${cell.offsetLeft} ${cell.offsetWidth}`, side(cell)]));
    for (const header of table.querySelectorAll("thead th:not(:empty)")) {
      const below = columns.get(`${header.offsetLeft} ${header.offsetWidth}`);
      if (below && below !== side(header)) report("a header is not aligned with its values", header);
    }
  }

  const ink = document.createElement("canvas").getContext("2d", { willReadFrequently: true });
  const luminances = {}; // reading a pixel is slow, and a page has few colours
  const luminance = (layers) => (luminances[layers] ??= paintedLuminance(layers));
  const paintedLuminance = (layers) => {
    for (const colour of ["white", ...layers]) {
      ink.fillStyle = colour;
      ink.fillRect(0, 0, 1, 1);
    }
    const [r, g, b] = [...ink.getImageData(0, 0, 1, 1).data].map((c) => c / 255)
      .map((c) => (c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4));
    return 0.2126 * r + 0.7152 * g + 0.0722 * b;
  };
  const grounds = (element) =>
    element ? [...grounds(element.parentElement), getComputedStyle(element).backgroundColor] : [];

  for (const element of elements) {
    const texts = [...element.childNodes].filter((node) => node.nodeType === Node.TEXT_NODE);
    const text = texts.map((node) => node.data).join("").trim();
    if (!text || !element.checkVisibility({ visibilityProperty: true })) continue;
    if (text.includes("$") && !element.closest("pre, code")) report("unrendered maths", element);
    const behind = grounds(element);
    const ratio = (luminance([...behind, getComputedStyle(element).color]) + 0.05) /
      (luminance(behind) + 0.05);
    if (Math.max(ratio, 1 / ratio) < 4.5) report("low contrast", element);
  }
  return defects;
}
