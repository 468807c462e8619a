// Keeps the plan in step with the experiment form.
(() => {
  const form = document.querySelector("#experiment-form");
  const answer = document.querySelector("#plan-answer");
  const replan = () => htmx.trigger(answer, "replan");
  const unrelated = /^(key|hypothesis|owner|tags|pause_on_harm|planned_users)$|-params$/;
  // Each new value of these has the history measured again, so they wait until the field is left.
  const costly = /^(rule-|thresholds_|trigger_k$|plan-trigger_rate$)/;
  let retry;

  for (const area of [form, document.querySelector("#plan-question")]) {
    area.addEventListener("input", ({ target }) => unrelated.test(target.name) || costly.test(target.name) || replan());
    area.addEventListener("change", ({ target }) => costly.test(target.name) && replan());
  }
  form.addEventListener("click", ({ target }) => target.matches("[data-add], [data-remove]") && replan());

  answer.addEventListener("htmx:afterSwap", () => {
    clearTimeout(retry);
    const waiting = answer.querySelector("[data-retry]");
    if (waiting) retry = setTimeout(replan, Number(waiting.dataset.retry));
    if (answer.querySelector("[data-no-history]")) document.querySelector("#plan-baseline").open = true;
  });

  answer.addEventListener("click", ({ target }) => {
    const { plannedUsers, mde } = target.dataset;
    if (!plannedUsers) return;
    form.elements.planned_users.value = plannedUsers;
    if (mde) form.elements.mde.value = mde;
    form.elements.planned_users.focus();
  });
})();
