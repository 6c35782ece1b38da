// The console's few behaviours, each asked for by a data attribute. Pages work without them.
"use strict";

function toast(...parts) {
  const box = document.getElementById("toast");
  box.replaceChildren(...parts);
  box.hidden = false;
  clearTimeout(toast.timer);
  toast.timer = setTimeout(() => (box.hidden = true), 8000);
}

function toggleTheme() {
  const root = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const next = (root.dataset.theme || system) === "dark" ? "light" : "dark";
  root.dataset.theme = next === system ? "" : next;
  document.cookie = `theme=${root.dataset.theme}; path=/; max-age=31536000; samesite=lax`;
}

async function copy(button) {
  const source = button.previousElementSibling;
  try {
    await navigator.clipboard.writeText(source.textContent);
    button.textContent = "Copied";
    setTimeout(() => (button.textContent = "Copy"), 1500);
  } catch {
    getSelection().selectAllChildren(source);
  }
}

function confirmThenSubmit(form, submitter, question) {
  const dialog = document.getElementById("confirm");
  const yes = dialog.querySelector("[value=yes]");
  dialog.querySelector("p").textContent = question;
  yes.textContent = submitter?.textContent || "Continue";
  yes.classList.toggle("danger", Boolean(submitter?.classList.contains("danger")));
  dialog.returnValue = "";
  dialog.onclose = () => {
    if (dialog.returnValue !== "yes") return;
    form.dataset.confirmed = "yes";
    form.requestSubmit(submitter);
    delete form.dataset.confirmed;
  };
  dialog.showModal();
}

// A page can load between the halves of a double click, and put another button under the second.
function dropStrayClick(event) {
  if (event.detail > 1 && !dropStrayClick.begunHere) event.preventDefault();
  else dropStrayClick.begunHere = true;
}

document.addEventListener("click", dropStrayClick, true);
document.addEventListener("click", ({ target }) => {
  if (target.closest("[data-theme-toggle]")) toggleTheme();
  if (target.closest("[data-back]")) history.back();
  if (target.closest("[data-copy]")) copy(target.closest("[data-copy]"));
});

// Signing in anew, in any tab, replaces the token that this page's forms were made with.
function renewTokens() {
  const token = document.cookie.match(/(?:^|; )csrftoken=([^;]+)/)?.[1];
  if (!token) return;
  for (const field of document.getElementsByName("csrfmiddlewaretoken")) field.value = token;
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  const question = event.submitter?.dataset.confirm || form.dataset.confirm;
  if (question && !form.dataset.confirmed) {
    event.preventDefault();
    confirmThenSubmit(form, event.submitter, question);
  } else if (form.elements.ticket) {
    // The server acts once anyway, but a second click would cut off a page that is shown once.
    if (event.timeStamp - form.dataset.sent < 1000) event.preventDefault();
    form.dataset.sent = event.timeStamp;
  }
});
document.addEventListener("submit", renewTokens, true);
document.addEventListener("input", ({ target }) => {
  renewTokens();
  if (target.form) delete target.form.dataset.sent;
});

document.addEventListener("change", ({ target }) => {
  if (target.matches(".filters :is(select, [type=checkbox])")) target.form?.requestSubmit();
});

document.addEventListener("keydown", (event) => {
  const search = document.querySelector("input[type=search]");
  if (event.key === "/" && search && !event.target.matches("input, textarea, select")) {
    event.preventDefault();
    search.select();
  }
});

document.addEventListener("htmx:sendError", () => toast("The server cannot be reached."));
document.addEventListener("htmx:responseError", ({ detail: { xhr } }) => {
  const json = xhr.getResponseHeader("Content-Type") === "application/json";
  const detail = json ? JSON.parse(xhr.responseText).detail : `The server answered ${xhr.status}.`;
  if (xhr.status !== 401) return toast(detail);
  const link = Object.assign(document.createElement("a"), { href: "/", target: "_blank" });
  link.textContent = "Sign in in a new tab";
  toast(`${detail} `, link, ", and then go on here.");
});
