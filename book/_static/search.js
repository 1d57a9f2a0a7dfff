// Sphinx finds the pages, but ranks them all alike and quotes their code. Its hook for scores is used here
// to rank each by how much its prose says of the query, and to lead to the passage that says most.
addEventListener("DOMContentLoaded", () => {
  const query = (new URLSearchParams(location.search).get("q") ?? "").trim().toLowerCase();
  const stems = splitQuery(query).filter((word) => !stopwords.includes(word)).map((word) => new Stemmer().stemWord(word));
  const count = (text, term) => text.toLowerCase().split(term).length - 1;
  const mentions = (text) => count(text, query) + Math.min(...stems.map((stem) => count(text, stem)), 99) / 10;

  function excerpt(text) {
    const at = [query, ...stems].map((term) => text.toLowerCase().indexOf(term)).find((at) => at >= 0) ?? 0;
    const from = at > 80 ? text.indexOf(" ", at - 80) + 1 : 0;
    const words = text.slice(from, from + 220).replace(/ \S*$/, "");
    return new Option(`${from ? "…" : ""}${words}…`).innerHTML; // escaped
  }

  Scorer.score = (result) => {
    const [page, , anchor, description, score] = result;
    if (description) return score + (result[1].toLowerCase().endsWith(query) ? 100 : 0); // a function or a class
    const sections = PROSE[page].map(([id, title, text]) => ({ id, text, worth: 3 * mentions(title) + mentions(text) }));
    const total = sections.reduce((sum, { worth }) => sum + worth, 0) + 10 * mentions(PROSE[page][0][1]);
    const best = sections.find(({ id }) => `#${id}` === anchor) ?? sections.reduce((a, b) => (b.worth > a.worth ? b : a));
    if (total) result[2] = `#${best.id}`;
    result[3] = total ? excerpt(best.text) : "In this page’s code or results.";
    return 10 * Math.log2(1 + (anchor ? best.worth : total)) + score / 10;
  };
}, { capture: true });
