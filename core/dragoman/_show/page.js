// Searches the index. It only shows and hides what is in the page, and writes no markup.
document.documentElement.classList.add("scripted");

addEventListener("DOMContentLoaded", () => {
  const BATCH = 200;
  const [search, troubled, count, more] = ["search", "troubled", "count", "more"].map((id) =>
    document.getElementById(id),
  );
  const runs = [...document.querySelectorAll(".run")];
  const texts = new Map();
  let limit = BATCH;

  const words = () => search.value.toLowerCase().split(/\s+/).filter(Boolean);

  function textOf(element) {
    if (!texts.has(element)) texts.set(element, element.textContent.toLowerCase());
    return texts.get(element);
  }

  function list() {
    const wanted = words();
    const found = runs.filter(
      (run) =>
        (!troubled.checked || run.classList.contains("troubled")) &&
        wanted.every((word) => textOf(run).includes(word)),
    );
    const listed = new Set(found.slice(0, limit));
    for (const run of runs) run.classList.toggle("listed", listed.has(run));
    count.value = `${found.length < runs.length ? `${found.length} of ` : ""}${runs.length} runs`;
    more.hidden = found.length <= limit;
  }

  function unfoldMatches(run) {
    const wanted = words();
    for (const fold of run.querySelectorAll("details")) {
      if (wanted.some((word) => textOf(fold).includes(word))) fold.open = true;
    }
  }

  function toggled({ target }) {
    if (!target.classList.contains("run")) return;
    if (target.open) unfoldMatches(target);
    else target.scrollIntoView({ block: "nearest" }); // It may have been closed from far below.
  }

  for (const control of [search, troubled]) {
    control.addEventListener("input", () => {
      limit = BATCH;
      list();
      scrollTo(0, 0);
    });
  }
  more.addEventListener("click", () => {
    limit *= 2;
    list();
  });
  document.addEventListener("toggle", toggled, true);
  list();
  document.documentElement.classList.add("ready");
});
