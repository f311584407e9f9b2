// Which passages answer a query, and how well. tools/sphinx_ext/search.py writes the pages' passages
// and Stemmer, and search.js shows the result.
function rankPassages(pages, query) {
  const STOP_WORDS = new Set(`a about an and any are as at be been but by can could define definition did do does
    explain for from get had has have how i if in into is it its me meaning my no not of on or our s should so such t than
    that the their then there these they this to us versus vs was we were what when where which who why will with would you your`
    .split(/\s+/));
  // How much a word counts where it stands. In a passage's own text it counts about 1.
  const WEIGHT = { heading: 1.6, term: 1.4, section: 0.7, page: 0.5 };
  // What multiplies a score if the whole query is, or is part of, a title, a term or the text.
  const BONUS = { isTitle: 8, inTitle: 4.5, isTerm: 4, inTerm: 2, inText: 1.5 };
  // A chapter explains what the other pages only mention.
  const OUTSIDE_A_CHAPTER = 0.65;
  const FEWEST_NEAR_HITS = 10;

  // Words are compared without case, accents, endings or the difference between -ise and -ize.
  // A number such as 4.6 is one word, and so is a norm, however it is written.
  const stemmer = new Stemmer();
  const known = new Map();
  function stem(word) {
    if (!known.has(word)) known.set(word, stemmer.stemWord(word.replace(/is(?=e|ing|ation)/, "iz")));
    return known.get(word);
  }
  const plain = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase()
    .replace(/(?:\\ell|\bl)[-_ {\\]*(∞|inf(?:ty|inity)?\b|[12p]\b)/g, (_, p) => ` l${/[∞f]/.test(p) ? "inf" : p} `);
  const split = (text) => plain(text).match(/\d+(\.\d+)+|[\p{L}\p{N}]+/gu) ?? [];
  const prose = pages.flatMap(({ passages }) => passages.map(({ text, section }) => text || section)).join(" ");
  // "plugin" is read as the book's "plug-in".
  const compounds = plain(prose).match(/\p{L}+(-\p{L}+)+/gu) ?? [];
  const partsOf = new Map(compounds.map((word) => [stem(word.replaceAll("-", "")), word.split("-")]));
  const words = (text) => split(text)
    .flatMap((word) => partsOf.get(stem(word)) ?? word)
    .filter((word) => !STOP_WORDS.has(word))
    .map(stem);
  // The start of a word finds it. But 4.1 must not find 4.10, nor "d" every word that starts with it.
  const matches = (word, keyword) => word === keyword || (/^\D\D/.test(keyword) && word.startsWith(keyword));

  const spellings = [...new Set(split(prose))];
  function corrected(word) {
    const isInBook = words(word).every((keyword) => spellings.some((other) => matches(stem(other), keyword)));
    return isInBook ? word : spellings.find((other) => isMisspelling(word, other)) ?? word;
  }
  // One letter is wrong, missing or extra, or two are swapped.
  function isMisspelling(word, other) {
    if (!/^\D{5,}$/.test(word)) return false;
    let i = 0;
    while (i < word.length && word[i] === other[i]) i++;
    const [a, b] = [word.slice(i), other.slice(i)];
    return a.slice(1) === b.slice(1) || a.slice(1) === b || a === b.slice(1) || a[1] + a[0] + a.slice(2) === b;
  }
  const keywords = words(split(query.replace(/^what do(?:es)? (.+) mean\W*$/i, "$1")).map(corrected).join(" "));

  const count = (list, keyword) => list.filter((word) => matches(word, keyword)).length;
  const hasPhrase = (list) => list.some((_, i) => keywords.every((keyword, k) => matches(list[i + k] ?? "", keyword)));
  const isPhrase = (list) => list.join() === keywords.join();

  const passages = pages.flatMap((page) => page.passages.map((passage, position) => ({
    page,
    passage,
    position,
    own: words(passage.text || passage.section),
    terms: passage.terms.map(words),
  })));
  // As in BM25: a rare word says more, a repeated one a little more, and a long passage less.
  const rarity = keywords.map((keyword) => {
    const found = passages.filter(({ own }) => count(own, keyword)).length;
    return found && Math.log(1 + passages.length / found);
  });
  const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
  const meanLength = sum(passages.map(({ own }) => own.length)) / passages.length;

  function weight({ page, passage, own, terms }, keyword) {
    const times = count(own, keyword);
    if (times && !passage.text) return WEIGHT.heading;
    const inText = (2.2 * times) / (times + 1.2 * (0.7 + (0.3 * own.length) / meanLength));
    return Math.max(
      inText,
      count(terms.flat(), keyword) && WEIGHT.term,
      count(words(passage.section), keyword) && WEIGHT.section,
      count(words(page.title), keyword) && WEIGHT.page,
    );
  }

  function bonus({ passage, position, own, terms }) {
    if (!passage.text && passage.section === query.trim()) return BONUS.isTitle; // such as a name in the API
    if (position === 0 && hasPhrase(own)) return isPhrase(own) ? BONUS.isTitle : BONUS.inTitle;
    if (terms.some(isPhrase)) return BONUS.isTerm;
    if (terms.some(hasPhrase)) return BONUS.inTerm;
    return hasPhrase(own) ? BONUS.inText : 1;
  }

  function scored(entry) {
    const weights = keywords.map((keyword) => weight(entry, keyword));
    const share = sum(rarity.filter((_, k) => weights[k])) / sum(rarity);
    const standing = /^\d/.test(entry.page.title) ? 1 : OUTSIDE_A_CHAPTER;
    const score = share * standing * bonus(entry) * sum(weights.map((value, k) => value * rarity[k]));
    return { ...entry, score, isWhole: weights.every(Boolean) };
  }

  const hits = passages
    .filter(({ own }) => keywords.some((keyword) => count(own, keyword)))
    .map(scored)
    .sort((a, b) => b.score - a.score);
  const isFound = hits.some(({ isWhole }) => isWhole);
  const isNear = ({ score }, place) => score > hits[0].score / 2 || (!isFound && place < FEWEST_NEAR_HITS);
  return {
    isFound,
    hits: hits.filter((hit, place) => hit.isWhole || isNear(hit, place)),
    hasKeyword: (text) => keywords.some((keyword) => count(words(text), keyword)),
    startsWithPhrase: (text) => hasPhrase(words(text).slice(0, keywords.length)),
  };
}
