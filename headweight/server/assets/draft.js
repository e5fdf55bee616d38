// Checks a draft while it is typed. The tab's session storage holds it, so that it survives a reload.
if (getById("draft")) {
  const form = getById("draft");
  const storageName = `draft ${form.elements.id.value}`;
  const CHECK_TIMEOUT_MILLISECONDS = 30_000;
  const MODEL_TIMEOUT_MILLISECONDS = 180_000;
  const STAGE_DELAY_MILLISECONDS = { deep: 400, llm: 2000 };
  const readDraft = () => ({ ...Object.fromEntries(new FormData(form)), alert_chars: Number(getById("alert-chars").value) });
  const requestCheck = (stage, timeout) => sendRequest(`${ROOT}draft`, "POST", { ...readDraft(), stage }, timeout);

  function showResult(html, message) {
    const parts = createElement("template", { innerHTML: html }).content;
    for (const id of ["details", "alert", "related"]) getById(id).replaceChildren(...(parts.querySelector(`[data-part=${id}]`)?.childNodes ?? []));
    const result = parts.firstElementChild?.dataset ?? {};
    getById("outcome").textContent = message ?? result.outcome;
    getById("first-reason").textContent = result.reason ?? "";
    getById("pending").hidden = !result.pending;
    getById("draft-status").classList.toggle("flagged", Boolean(result.reason));
    getById("checked").ariaBusy = "false";
    for (const link of getById("checked").querySelectorAll("a")) link.target = "_blank";
    return result;
  }

  // The rules answer at once. The entailment model and the language model follow, if the desk has them.
  const checkDraft = debounce(
    200,
    async (isCurrent) => {
      hideNotice("draft");
      if (!readDraft().body.trim()) return showResult("", STRINGS.draft_empty);
      let stage = "rules";
      while (stage && isCurrent()) {
        const html = await requestCheck(stage, stage === "rules" ? CHECK_TIMEOUT_MILLISECONDS : MODEL_TIMEOUT_MILLISECONDS);
        stage = isCurrent() && showResult(html).pending;
        if (stage) await new Promise((resolve) => setTimeout(resolve, STAGE_DELAY_MILLISECONDS[stage]));
      }
    },
    (error) => {
      const hasRulesResult = !getById("pending").hidden;
      getById("pending").hidden = true;
      if (!hasRulesResult) showResult("", error.message);
      const message = hasRulesResult ? `${STRINGS.model_failed} ${error.message}` : error.message;
      if (hasRulesResult || ![413, 422].includes(error.status)) showRequestFailure("draft", message, error, checkDraft);
    },
  );

  const writeSuggestions = debounce(
    0,
    async (isCurrent) => {
      const draft = readDraft();
      getById("suggestions").textContent = STRINGS.writing;
      const html = await sendRequest(`${ROOT}suggestions`, "POST", draft, MODEL_TIMEOUT_MILLISECONDS);
      if (isCurrent()) getById("suggestions").innerHTML = draft.body === readDraft().body ? html : "";
    },
    (error) => (getById("suggestions").textContent = error.message),
  );
  addClickHandler("#suggest", writeSuggestions);
  // Suggestions were checked against the body as it was.
  form.elements.body.addEventListener("input", () => getById("suggestions")?.replaceChildren());

  function handleEdit() {
    writeSession(storageName, readDraft());
    getById("checked").ariaBusy = "true";
    getById("pending").hidden = true;
    checkDraft();
  }

  const saved = readSession(storageName);
  if (saved) {
    for (const name of ["body", "headlines"]) form.elements[name].value = saved[name];
    getById("alert-chars").value = saved.alert_chars;
  }
  addInputHandler(form, handleEdit);
  getById("alert-chars").addEventListener("input", (event) => event.target.checkValidity() && handleEdit());
  addClickHandler("#draft-status", () => getById("details").scrollIntoView({ block: "center" }));
  // Without storage, ask before the draft is lost.
  addEventListener("beforeunload", (event) => {
    const isEdited = [...form.querySelectorAll("textarea")].some((field) => field.value !== field.defaultValue);
    if (isEdited && readSession(storageName)?.body !== readDraft().body) event.preventDefault();
  });
  checkDraft();
}
