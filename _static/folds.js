// Open every fold around an element, and the optional section that it begins.
function reveal(element) {
  element.closest("section")?.querySelector(":scope > .advsnr-optional")?.setAttribute("open", "");
  for (let fold = element; (fold = fold.parentElement.closest("details")); ) fold.open = true;
}

function linkTarget(hash = location.hash) {
  return document.getElementById(decodeURIComponent(hash.slice(1)));
}

// A link within the page. The click is needed too: it changes no address if it is repeated.
document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href*='#']");
  const target = link?.pathname === location.pathname && linkTarget(link.hash);
  if (target) reveal(target);
}, { capture: true });
addEventListener("hashchange", () => {
  const target = linkTarget();
  if (!target) return;
  const wasFolded = target.closest("details:not([open])");
  reveal(target);
  if (wasFolded) target.scrollIntoView();
});

// After Reload or Back the browser returns to where the reader was, but would shut every fold.
const isReturnVisit = () => performance.getEntriesByType("navigation")[0]?.type !== "navigate";
document.addEventListener("DOMContentLoaded", () => {
  if (linkTarget()) reveal(linkTarget());
  const folds = [...document.querySelectorAll("article details")];
  const key = `advsnr-folds ${location.pathname}`;
  addEventListener("pagehide", () => sessionStorage.setItem(key, JSON.stringify(folds.map(({ open }) => open))));
  const wereOpen = (isReturnVisit() && JSON.parse(sessionStorage.getItem(key))) || [];
  folds.forEach((fold, i) => (fold.open ||= wereOpen[i]));
});

// The button that shows all the code on a page, and then folds again what it opened.
document.addEventListener("DOMContentLoaded", () => {
  const button = document.querySelector("button.advsnr-all-code");
  if (!button) return;
  const folds = [...document.querySelectorAll("article details:has(.cell_input)")];
  const shut = () => folds.filter(({ open }) => !open);
  let opened = folds;
  button.addEventListener("click", () => {
    const isShowing = shut().length > 0;
    if (isShowing) opened = shut();
    opened.forEach((fold) => (fold.open = isShowing));
  });
  const label = () => (button.textContent = shut().length ? "Show all the code" : "Hide the code again");
  folds.forEach((fold) => fold.addEventListener("toggle", label));
});
