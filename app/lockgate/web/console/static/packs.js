// The pack pages work without this script. It adds live progress, and line numbers in the editor.
"use strict";

// The header keeps a page that nobody sees, an error page too, from using up the notice.
const fetchUnseen = (address) => fetch(address, { headers: { "Lockgate-Background": "1" } }).catch(() => null);

// The script never loads a page by itself: that would lose what was typed, and cancel a form that is being sent.
function offerReload(card) {
  card.querySelector("[data-progress]").hidden = true;
  card.querySelector("[data-reload]").hidden = false;
}

async function follow(card) {
  for (;;) {
    const reply = await fetchUnseen(card.dataset.job);
    if (reply?.redirected) return offerReload(card);
    if (!reply?.ok) {
      await new Promise((resolve) => setTimeout(resolve, 3000));
      continue;
    }
    const job = await reply.json();
    if (job.status !== "running") break;
    if (job.total) {
      Object.assign(card.querySelector("progress"), { max: job.total, value: job.done });
      const [done, total] = [job.done, job.total].map((count) => count.toLocaleString("en-GB"));
      card.querySelector("[role=status]").textContent = `${done} of ${total} proposals`;
    }
  }
  // Only the cards that waited are swapped, so that nothing typed elsewhere is lost.
  const address = card.closest("[data-page]").dataset.page;
  const reply = await fetchUnseen(address);
  const page = new DOMParser().parseFromString(await reply?.text() ?? "", "text/html");
  if (!page.getElementById(card.id)) return offerReload(card);
  for (const old of [card, ...document.querySelectorAll(`[data-with="${card.id}"]`)]) {
    const fresh = page.getElementById(old.id);
    if (!fresh) continue;
    showLocalTimes(fresh);
    old.replaceWith(fresh);
    if (fresh.dataset.job) follow(fresh);
  }
}
document.querySelectorAll("[data-job]").forEach(follow);

function numberLines(text) {
  const LINE_HEIGHT = 20;
  const gutter = text.previousElementSibling;
  let faults = new Set(text.dataset.faults.split(" ").filter(Boolean).map(Number));
  let unsaved = false;
  const lineAt = (offset) => text.value.slice(0, offset).split("\n").length;
  let lines = lineAt(text.value.length);

  function draw() {
    const first = Math.floor(text.scrollTop / LINE_HEIGHT);
    const shown = Math.min(Math.ceil(text.clientHeight / LINE_HEIGHT) + 1, lines - first);
    gutter.replaceChildren(...Array.from({ length: shown }, (_, row) => Object.assign(document.createElement("div"), {
      textContent: first + row + 1, className: faults.has(first + row + 1) ? "fault" : "",
    })));
    gutter.style.translate = `0 ${-(text.scrollTop % LINE_HEIGHT)}px`;
  }

  function goTo(line) {
    const offset = text.value.split("\n", line - 1).reduce((sum, before) => sum + before.length + 1, 0);
    text.setSelectionRange(offset, offset);
    text.focus({ preventScroll: true });
    text.scrollTop = (line - 1) * LINE_HEIGHT - text.clientHeight / 3;
  }

  const wanted = () => Number(location.hash.match(/^#L(\d+)$/)?.[1]);
  text.parentElement.classList.add("numbered");
  text.addEventListener("scroll", draw);
  new ResizeObserver(draw).observe(text);
  text.addEventListener("input", () => {
    const now = lineAt(text.value.length);
    if (now !== lines) faults = new Set();  // they would mark the wrong lines
    [lines, unsaved] = [now, true];
    draw();
  });
  text.form.addEventListener("submit", () => {
    text.form.elements.line.value = lineAt(text.selectionStart);
    unsaved = false;
  });
  window.addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
  window.addEventListener("hashchange", () => wanted() && goTo(wanted()));
  const start = faults.size && !faults.has(wanted()) ? Math.min(...faults) : wanted();
  if (start) goTo(start);
}
document.querySelectorAll(".editor textarea").forEach(numberLines);
