// A link to copy is an ordinary link too, so the address bar has it where there is no clipboard.
document.addEventListener("click", async (event) => {
  const link = event.target.closest("a.advsnr-copy");
  if (!link || !navigator.clipboard || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const address = new URL(link.href);
  address.search = "";
  history.replaceState(null, "", link.href);
  const copied = await navigator.clipboard.writeText(address.href).then(() => true, () => false);
  const notice = document.querySelector(".advsnr-notice");
  notice.textContent = copied ? "Link copied" : "The link is in the address bar";
  setTimeout(() => notice.replaceChildren(), 2000);
});

document.addEventListener("DOMContentLoaded", () => {
  document.body.insertAdjacentHTML("beforeend", '<div class="advsnr-notice noprint" role="status"></div>');
  const target = !isReturnVisit() && linkTarget();
  if (target) holdInView(target);
});

// isReturnVisit and linkTarget are in folds.js.
// Mathematics and images change the page's height after the browser has scrolled to an anchor.
function holdInView(target) {
  const observer = new ResizeObserver(() => target.scrollIntoView());
  observer.observe(document.querySelector("article") ?? document.body);
  const release = () => observer.disconnect();
  for (const type of ["wheel", "touchstart", "pointerdown", "keydown", "hashchange"]) {
    addEventListener(type, release, { once: true, passive: true });
  }
  // Dragging the scroll bar sends none of those events in some browsers.
  addEventListener("load", async () => {
    await window.MathJax?.startup?.promise;
    await document.fonts.ready;
    setTimeout(release, 1000);
  });
}
