// htmx leaves the page as it is when a request fails, so stale results would pass for live ones.
document.addEventListener("htmx:afterRequest", ({ detail }) => {
  const notice = document.getElementById("connection");
  const status = detail.xhr.status;
  if (status === 0) return;
  notice.hidden = status < 400;
  notice.textContent = `The last request failed (HTTP ${status}). This page may be out of date.`;
});

document.addEventListener("htmx:sendError", () => {
  const notice = document.getElementById("connection");
  notice.hidden = false;
  notice.textContent = "The server cannot be reached. This page may be out of date.";
});

document.addEventListener("submit", (event) => {
  const question = event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

// Over plain HTTP a page has no clipboard, so the text is also selected.
document.addEventListener("click", async ({ target }) => {
  const source = target.dataset.copyFrom && document.getElementById(target.dataset.copyFrom);
  if (!source) return;
  getSelection().selectAllChildren(source);
  await navigator.clipboard?.writeText(source.textContent);
  target.textContent = navigator.clipboard ? "Copied" : "Selected: press Ctrl-C";
});

document.addEventListener("keydown", ({ key }) => {
  const menu = document.querySelector("details.dropdown[open]");
  if (key !== "Escape" || !menu) return;
  menu.open = false;
  menu.querySelector("summary").focus();
});
