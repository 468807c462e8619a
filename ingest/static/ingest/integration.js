{
  const section = document.getElementById("integrate");

  section.addEventListener("htmx:beforeRequest", (event) => {
    if (!section.open || document.hidden) event.preventDefault();
  });

  section.addEventListener("change", ({ target }) => {
    for (const snippet of section.querySelectorAll("[data-snippet]")) {
      snippet.hidden = snippet.dataset.snippet !== target.value;
    }
  });
}
