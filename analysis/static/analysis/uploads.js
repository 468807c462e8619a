const uploadForm = document.getElementById("upload");

// A browser would send all of an upload that is too large before it showed the refusal.
uploadForm?.addEventListener("change", ({ target }) => {
  if (!target.files) return;
  const { limitGb, mostFiles } = uploadForm.dataset;
  const bytes = [...target.files].reduce((sum, file) => sum + file.size, 0);
  const fits = bytes <= limitGb * 1e9 && target.files.length <= mostFiles;
  target.setCustomValidity(fits ? "" : `Choose at most ${mostFiles} files and ${limitGb} GB.`);
  target.reportValidity();
});

uploadForm?.addEventListener("htmx:xhr:progress", ({ detail }) => {
  const bar = uploadForm.querySelector("progress");
  bar.hidden = false;
  if (detail.total) bar.value = detail.loaded / detail.total;
});
