// What the pages need on a narrow screen, beyond what a style sheet can do.
addEventListener("DOMContentLoaded", () => {
  const article = document.querySelector("article");
  if (!article) return;

  // A figure that has been shrunk grows to its full size at a tap, and scrolls sideways.
  article.addEventListener("click", ({ target, offsetX }) => {
    if (!target.matches(".rescaps-figure")) return;
    const frame = target.parentElement, share = offsetX / target.clientWidth;
    frame.classList.toggle("enlarged");
    frame.scrollLeft = share * target.clientWidth - frame.clientWidth / 2;
  });

  // A table that is too wide becomes a list of its rows, in which each cell bears its column's name.
  function fit(table) {
    table.classList.remove("stacked");
    const room = table.parentElement.clientWidth;
    if (!room || innerWidth > 700 || Math.max(table.offsetWidth, table.scrollWidth) <= room + 1) return;
    const heads = [...table.querySelectorAll("thead th")].map((head) => [head.textContent.trim(), head.getBoundingClientRect()]);
    for (const cell of table.querySelectorAll("tbody :is(td, th)")) {
      const x = cell.getBoundingClientRect().left + 2;
      cell.dataset.column = heads.filter(([, { left, right }]) => left <= x && x < right).map(([name]) => name).filter(Boolean).join(", ");
    }
    table.classList.add("stacked");
  }
  const fitAll = () => article.querySelectorAll("table").forEach(fit);
  let width = innerWidth;
  addEventListener("resize", () => width !== (width = innerWidth) && fitAll());
  addEventListener("load", () => Promise.resolve(window.MathJax?.startup?.promise).then(fitAll));
  article.addEventListener("toggle", ({ target }) => target.querySelectorAll("table").forEach(fit), true);
  fitAll();

  for (const comment of article.querySelectorAll(".highlight .c1"))
    comment.classList.toggle("equation-mark", /^# Eqs?\. /.test(comment.textContent));

  // The drawer of contents closes when a section is chosen.
  for (const drawer of document.querySelectorAll("dialog[id$=sidebar-modal]"))
    drawer.addEventListener("click", ({ target }) => target.closest("a[href]") && drawer.close(), true);
});
