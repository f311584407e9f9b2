// Close a side menu when one of its links is pressed. The theme leaves it open if the page stays.
document.addEventListener("click", (event) => event.target.closest("dialog a[href]")?.closest("dialog").close());

// A centred formula keeps room for its number on both sides, which a phone cannot spare. This event
// first fires after MathJax's settings are defined and before MathJax reads them.
document.addEventListener("readystatechange", () => {
  if (window.MathJax && matchMedia("(max-width: 719px)").matches) MathJax.chtml.displayAlign = "left";
}, { once: true });
