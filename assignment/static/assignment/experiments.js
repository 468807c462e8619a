// Django reads a formset's rows by consecutive numbers, so they are numbered afresh after every change.
function renumber(rows) {
  const prefix = rows.dataset.rows;
  const list = [...rows.querySelector("[data-list]").children];
  const number = new RegExp(`${prefix}-(\\d+|__prefix__)-`, "g");
  list.forEach((row, index) => {
    for (const name of ["name", "id", "for", "aria-describedby"]) {
      for (const element of row.querySelectorAll(`[${name}]`)) {
        element.setAttribute(name, element.getAttribute(name).replace(number, `${prefix}-${index}-`));
      }
    }
  });
  rows.querySelector(`[name="${prefix}-TOTAL_FORMS"]`).value = list.length;
  rows.querySelector(`[name="${prefix}-INITIAL_FORMS"]`).value = 0;
  rows.querySelector("[data-add]").disabled = list.length >= Number(rows.dataset.max);
}

function addRow(rows) {
  const list = rows.querySelector("[data-list]");
  const row = rows.querySelector("template").content.firstElementChild.cloneNode(true);
  const lastWeight = list.lastElementChild?.querySelector('[name$="-weight"]');
  if (lastWeight) row.querySelector('[name$="-weight"]').value = lastWeight.value;
  list.append(row);
  renumber(rows);
  row.querySelector("input, select").focus();
}

function removeRow(rows, row) {
  row.remove();
  renumber(rows);
  rows.querySelector("[data-add]").focus();
}

for (const rows of document.querySelectorAll("[data-rows]")) {
  // A browser may restore an old count into the hidden field after Back or a reload.
  rows.closest("form").addEventListener("submit", () => renumber(rows));
  rows.addEventListener("click", ({ target }) => {
    if (target.matches("[data-add]")) addRow(rows);
    if (target.matches("[data-remove]")) removeRow(rows, target.closest(".row"));
  });
}

document.querySelector('.experiment-form [aria-invalid="true"]')?.focus();

// Browsers offer the clipboard only on HTTPS and on localhost. Elsewhere the text is left selected.
for (const command of document.querySelectorAll("pre.command")) {
  const code = command.querySelector("code");
  const button = Object.assign(document.createElement("button"), { className: "secondary outline", textContent: "Copy" });
  button.addEventListener("click", async () => {
    getSelection().selectAllChildren(code);
    await navigator.clipboard?.writeText(code.textContent);
    button.textContent = navigator.clipboard ? "Copied" : "Selected";
  });
  command.append(button);
}
