// The search page. tools/sphinx_ext/search.py writes searchIndex, and ranking.js finds the hits.
document.addEventListener("DOMContentLoaded", () => {
  const results = document.getElementById("advsnr-hits");
  if (!results) return;
  const query = new URLSearchParams(location.search).get("q") ?? "";
  const field = document.querySelector(".bd-search-container input");
  field.value = query;
  field.focus();
  if (!query.trim()) return;
  const { hits, isFound, hasKeyword, startsWithPhrase } = rankPassages(searchIndex, query);

  function element(tag, properties, ...children) {
    const node = Object.assign(document.createElement(tag), properties);
    node.append(...children);
    return node;
  }

  // About forty words around the match. A formula counts as one word, so that it is never cut.
  function excerpt(text) {
    const parts = text.match(/(?:\\\(.*?\\\)|\\\[.*\\\]|\S)+/g) ?? [];
    const matches = (part) => !/\\[([]/.test(part) && hasKeyword(part);
    const atPhrase = parts.findIndex((_, i) => startsWithPhrase(parts.slice(i, i + 12).join(" ")));
    const start = Math.max(0, (atPhrase < 0 ? parts.findIndex(matches) : atPhrase) - 15);
    const shown = parts.slice(start, start + 40).flatMap((part) => [matches(part) ? element("mark", {}, part) : part, " "]);
    return element("p", { className: "context" }, start ? "… " : "", ...shown, start + 40 < parts.length ? "…" : "");
  }

  // Pages come in the order of their best hits. A heading borrows the text of the passage after it,
  // and no text is shown twice.
  const found = new Map();
  for (const { page, passage, position } of hits) {
    const text = page.passages.slice(position).find(({ text }) => text)?.text ?? "";
    const onPage = found.get(page) ?? [];
    if (onPage.some((hit) => hit.text === text)) continue;
    found.set(page, [...onPage, { href: `${page.url}#${passage.anchor}`, section: passage.section, text }]);
  }

  function summary() {
    if (isFound) return `Found on ${found.size} of ${searchIndex.length} pages.`;
    if (hits.length) return "No passage has all of these words. These come nearest.";
    return "No passage was found. Try other words. Code cells, and words such as “the” and “what”, are not searched.";
  }

  const listItem = ({ href, section, text }) => element("li", {}, element("a", { href }, section), excerpt(text));
  const list = (items) => element("ul", {}, ...items.map(listItem));
  const typeset = (node) => MathJax.startup.promise.then(() => MathJax.typesetPromise([node]));

  results.append(element("p", { role: "status" }, summary()));
  for (const [{ title }, onPage] of found) {
    const rest = onPage.slice(3);
    const section = element("section", {}, element("h2", {}, title), list(onPage.slice(0, 3)));
    if (rest.length) {
      // A common word has hundreds of hits, so these are written only when the reader asks.
      const more = element("details", {}, element("summary", {}, `${rest.length} more on this page`));
      more.addEventListener("toggle", () => typeset(more.appendChild(list(rest))), { once: true });
      section.append(more);
    }
    results.append(section);
  }
  typeset(results);
});
